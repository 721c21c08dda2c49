import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import type { ReactNode } from "react";
import { api } from "../../api/client.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { CommandForm } from "./command.tsx";

const route = api.nodes[":id"];

/** The buttons for one node. Each is there only if the gateway would allow it. */
export function NodeActions({ node }: { node: ShownNode }): ReactNode {
  const { id, shared, canManage, canShare, commandTools, source, connection, state } = node;
  if (!canManage) return null;
  const param = { id };
  const warning = canShare ? undefined : `Only ${node.owner} can share "${id}" again.`;
  return (
    <>
      {connection === "direct" && state !== "invalid" && (
        <ActionButton label="Check now" action={() => route.test.$post({ param })} />
      )}
      {commandTools !== undefined && (
        <DialogButton isSmall label="Command" title={`The command for ${id}`}>
          <CommandForm node={node} />
        </DialogButton>
      )}
      {source === "api" && (shared || canShare) && (
        <ActionButton
          label={shared ? "Unshare" : "Share"}
          warning={warning}
          action={() => route.$patch({ param, json: { shared: !shared } })}
        />
      )}
      {source === "api" && (
        <ActionButton
          label="Remove"
          warning={`"${id}" is cut off, its token stops working, and its waiting approvals are withdrawn.`}
          action={() => route.$delete({ param })}
        />
      )}
    </>
  );
}
