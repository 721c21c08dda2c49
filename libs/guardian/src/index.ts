export type { Action } from "./action.ts";
export { DecisionLog } from "./decision-log.ts";
export { type Access, allows, type Directory } from "./directories.ts";
export { isWithin, PROC_FOLDER, realPath } from "./real-path.ts";
export {
  type ApprovalRequest,
  Approvals,
  type Approver,
  type AskPerson,
  digestOf,
} from "./review/approvals.ts";
export { Guardian } from "./review/guardian.ts";
export { GATEWAY_POLICY } from "./review/policy.ts";
export { type ScoredAction, scoreGuardian } from "./review/score.ts";
export { runsArbitraryCode } from "./shell/arbitrary-code.ts";
export { coverageOf } from "./shell/coverage.ts";
export { parseShellPattern, type ShellPattern } from "./shell/patterns.ts";
