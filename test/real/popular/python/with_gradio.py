"""A Gradio app that also serves its function as a tool."""

import gradio


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


app = gradio.Interface(add, ["number", "number"], "number", api_name="add")
app.launch(server_name="127.0.0.1", mcp_server=True)
