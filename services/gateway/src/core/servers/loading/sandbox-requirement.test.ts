import { deferred } from "@toolyard/base";
import { expect, test, vi } from "vitest";
import { SandboxRequirement } from "./sandbox-requirement.ts";

const [OPERATOR, MEMBER] = [{ person: "admin" }, { person: "u1" }];

function requirement(hasOtherUsers = false) {
  const policy = { hasOtherUsers };
  const applied = deferred();
  const reapply = vi.fn(() => applied.promise);
  return { policy, reapply, finish: applied.resolve, subject: new SandboxRequirement(policy, { reapply }) };
}

test("a new user's requests wait until the servers have been checked against the policy", async () => {
  const { policy, reapply, finish, subject } = requirement();
  expect(subject.admit(OPERATOR)).toBeUndefined();
  expect(policy.hasOtherUsers).toBe(false);

  const [first, second] = [subject.admit(MEMBER), subject.admit(MEMBER)];

  expect(policy.hasOtherUsers).toBe(true);
  expect(first).toBeInstanceOf(Promise);
  expect(second).toBe(first);
  finish();
  await first;
  expect(subject.admit(MEMBER)).toBeUndefined();
  expect(reapply).toHaveBeenCalledOnce();
});

test("a count of users that was taken before one arrived does not lift the requirement", async () => {
  const { policy, subject } = requirement(true);

  await subject.update(async () => {
    subject.admit(MEMBER);
    return false;
  });

  expect(policy.hasOtherUsers).toBe(true);
});
