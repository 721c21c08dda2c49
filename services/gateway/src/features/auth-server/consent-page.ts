import { html } from "hono/html";
import type { Principal, Scope } from "../../core/identity/principal.ts";
import { type Html, page } from "../../inbound/auth/pages.ts";
import { CLI_CLIENT_ID } from "./metadata.ts";

const SCOPE_LABELS: Record<Scope, string> = {
  call: "Call tools",
  approve: "Decide approvals, and manage my tokens and nodes",
  admin: "Administer the gateway",
};

/** What a person is asked. A request has either a redirect URI or a device. */
export interface ConsentQuestion {
  clientId: string;
  clientName: string;
  /** The scopes that can be given besides `call`. */
  extraScopes: Scope[];
  profile?: string;
  redirectUri?: string;
  device?: { userCode: string; address: string };
}

/** The form is posted to the page's own URL, whose query is the request. */
export function consentPage(question: ConsentQuestion, visitor: Principal, profiles: string[]): Html {
  const { clientName, extraScopes, profile, redirectUri, device } = question;
  // Someone else may have started a device's request, so there nothing is ticked beforehand.
  const boxes = extraScopes.map(
    (scope) =>
      html`<label><input type="checkbox" name="${scope}" ${device ? "" : "checked"}> ${SCOPE_LABELS[scope]}</label>`,
  );
  const options = profiles.map(
    (name) =>
      html`<option value="${name}" ${name === profile ? "selected" : ""}>Only the profile ${name}</option>`,
  );
  return page(
    `Connect ${clientName}?`,
    html`<p>It will be able to call tools as <b>${visitor.name}</b>, until you revoke it in the console. ${originOf(question)}</p>
${redirectUri && destinationOf(new URL(redirectUri))}
${device && html`<p role="alert">Go on only if you started this yourself, and your device shows the code <b>${device.userCode}</b>. The request came from ${device.address}.</p>`}
<form method="post">
<input type="hidden" name="person" value="${visitor.person}">
${options.length > 0 && html`<label>It may use <select name="profile"><option value="">Everything that you may</option>${options}</select></label>`}
${boxes.length > 0 && html`<fieldset><legend>It may also</legend>${boxes}</fieldset>`}
<button name="decision" value="allow">Allow</button>
<button name="decision" value="deny">Deny</button>
</form>`,
  );
}

export function userCodePage(notice?: string): Html {
  return page(
    "Connect a device",
    html`${notice && html`<p role="alert">${notice}</p>`}
<form method="get">
<label>The code that your device shows <input name="user_code" autocomplete="off" autocapitalize="characters" required></label>
<button>Continue</button>
</form>`,
  );
}

/** Anyone can register any redirect URI, so the person chooses whether to follow one with an error. */
export function faultPage(description: string, responseUrl: string): Html {
  const { host, protocol } = new URL(responseUrl);
  return page(
    "The client's request is not valid",
    html`<p>${description}</p><p><a href="${responseUrl}">Tell the client, at ${protocol}//${host}</a></p>`,
  );
}

function originOf({ clientId }: ConsentQuestion): Html | string {
  if (clientId === CLI_CLIENT_ID) return "";
  const publisher = URL.parse(clientId)?.host;
  return publisher ? html`Its name is published by <b>${publisher}</b>.` : "It chose its own name.";
}

function destinationOf({ protocol, host, href }: URL): Html {
  if (protocol === "https:") return html`<p>You will be sent to <b>${host}</b>, which gets this access.</p>`;
  const place = protocol === "http:" ? host : href;
  return html`<p role="alert">You will be sent to <b>${place}</b>, a program on this computer. Any program can use that address, so go on only if you have just asked this one to connect.</p>`;
}
