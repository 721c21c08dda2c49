"""A server on FastMCP, with one of each thing that a server can list."""

from fastmcp import FastMCP

server = FastMCP("Sums")


@server.tool()
def add(a: int, b: int, note: str | None = None) -> int:
    """Adds two numbers."""
    return a + b


@server.resource("fruit://all")
def all_fruit() -> str:
    return "pears"


@server.resource("fruit://named/{name}")
def named_fruit(name: str) -> str:
    return name


@server.prompt()
def recipe(fruit: str, style: str = "plain") -> str:
    return f"Write a {style} recipe for {fruit}."
