import {
  ActionIcon,
  AppShell,
  Badge,
  Burger,
  Button,
  Group,
  NavLink,
  Space,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import {
  ActivityLogIcon,
  AvatarIcon,
  ChatBubbleIcon,
  CheckCircledIcon,
  CodeIcon,
  DashboardIcon,
  Half2Icon,
  IdCardIcon,
  LaptopIcon,
  LayersIcon,
  LightningBoltIcon,
  PersonIcon,
  TimerIcon,
} from "@radix-ui/react-icons";
import { type ReactNode, useContext } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { BASE, useApiMutation } from "./api/client.ts";
import { isOffline, useLiveUpdates } from "./api/live.ts";
import { CurrentUserContext, useWaitingCount } from "./api/queries.ts";
import { useStore } from "./api/store.ts";
import { ErrorAlert } from "./components/error-alert.tsx";
import { Notices } from "./components/notices.tsx";
import type { Scope } from "./components/scope-needed.tsx";
import { Muted } from "./components/text.tsx";
import logo from "./logo.svg";
import { Account } from "./pages/account/account.tsx";
import { Activity } from "./pages/activity/activity.tsx";
import { Approvals } from "./pages/approvals/approvals.tsx";
import { OneApproval } from "./pages/approvals/one-approval.tsx";
import { Chat } from "./pages/chat/chat.tsx";
import { Jobs } from "./pages/jobs/jobs.tsx";
import { Nodes } from "./pages/nodes/nodes.tsx";
import { Overview } from "./pages/overview/overview.tsx";
import { People } from "./pages/people/people.tsx";
import { Profiles } from "./pages/profiles/profiles.tsx";
import { Scripts } from "./pages/scripts/scripts.tsx";
import { Servers } from "./pages/servers/servers.tsx";
import { RunningCalls } from "./pages/tools/running-calls.tsx";
import { Tools } from "./pages/tools/tools.tsx";
import { PageNotAllowed, PageNotFound } from "./pages/unavailable.tsx";

interface PageEntry {
  path: string;
  label: string;
  Icon: typeof DashboardIcon;
  Page(): ReactNode;
  needs?: Scope;
}

const PAGES: PageEntry[] = [
  { path: "/", label: "Overview", Icon: DashboardIcon, Page: Overview, needs: "call" },
  { path: "/servers", label: "Servers", Icon: LayersIcon, Page: Servers, needs: "call" },
  { path: "/tools", label: "Tools", Icon: LightningBoltIcon, Page: Tools, needs: "call" },
  { path: "/scripts", label: "Scripts", Icon: CodeIcon, Page: Scripts, needs: "call" },
  { path: "/chat", label: "Chat", Icon: ChatBubbleIcon, Page: Chat, needs: "call" },
  { path: "/profiles", label: "Profiles", Icon: IdCardIcon, Page: Profiles, needs: "admin" },
  { path: "/nodes", label: "Nodes", Icon: LaptopIcon, Page: Nodes },
  { path: "/approvals", label: "Approvals", Icon: CheckCircledIcon, Page: Approvals },
  { path: "/jobs", label: "Jobs", Icon: TimerIcon, Page: Jobs, needs: "call" },
  { path: "/activity", label: "Activity", Icon: ActivityLogIcon, Page: Activity },
  { path: "/people", label: "People and tokens", Icon: PersonIcon, Page: People, needs: "admin" },
  { path: "/account", label: "Your account", Icon: AvatarIcon, Page: Account },
];

export function Shell(): ReactNode {
  const me = useContext(CurrentUserContext);
  const [isOpen, menu] = useDisclosure();
  const [here] = useLocation();
  const isDark = useComputedColorScheme() === "dark";
  const { setColorScheme } = useMantineColorScheme();
  const waiting = useWaitingCount();
  useLiveUpdates();
  const signOut = useApiMutation(
    () => fetch(`${BASE}/sign-out`, { method: "POST" }),
    () => location.reload(),
  );
  const pages = PAGES.filter(({ needs }) => !needs || me.scopes.includes(needs));

  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 216, breakpoint: "sm", collapsed: { mobile: !isOpen } }}
      padding={{ base: "md", md: "xl" }}
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Burger
            opened={isOpen}
            onClick={menu.toggle}
            hiddenFrom="sm"
            size="sm"
            aria-label="Menu"
            aria-expanded={isOpen}
          />
          <img src={logo} alt="" width={26} />
          <Text fw={650} visibleFrom="xs">
            Toolyard
          </Text>
          <Space mr="auto" />
          <RunningCalls />
          {waiting && (
            <Button component={Link} href="/approvals" size="xs" px="xs" flex="none">
              {waiting} waiting
            </Button>
          )}
          <Muted truncate visibleFrom="xs">
            {me.name}
          </Muted>
          <ActionIcon
            variant="default"
            size={30}
            aria-label={`Use the ${isDark ? "light" : "dark"} theme`}
            onClick={() => setColorScheme(isDark ? "light" : "dark")}
          >
            <Half2Icon />
          </ActionIcon>
          <Button variant="default" size="xs" px="xs" flex="none" onClick={() => signOut.mutate()}>
            Sign out
          </Button>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" visibleFrom={isOpen ? undefined : "sm"}>
        {pages.map(({ path, label, Icon }) => (
          <NavLink
            key={path}
            component={Link}
            href={path}
            label={label}
            leftSection={<Icon aria-hidden />}
            rightSection={
              path === "/approvals" &&
              waiting && (
                <Badge size="sm" aria-label={`${waiting} waiting`}>
                  {waiting}
                </Badge>
              )
            }
            aria-current={here === path || here.startsWith(`${path}/`) ? "page" : undefined}
            onClick={menu.close}
            bdrs="md"
          />
        ))}
      </AppShell.Navbar>
      <AppShell.Main>
        <Notices />
        <ErrorAlert
          error={
            useStore(isOffline)
              ? "The gateway cannot be reached, so this page may be out of date."
              : undefined
          }
        />
        <Switch>
          {pages.map(({ path, Page }) => (
            <Route key={path} path={path} component={Page} />
          ))}
          <Route path="/approvals/:id" component={OneApproval} />
          <Route path="/">
            <Redirect to={pages[0]?.path ?? "/account"} replace />
          </Route>
          {PAGES.map(
            ({ path, label, needs }) =>
              needs && (
                <Route key={path} path={path}>
                  <PageNotAllowed title={label} scope={needs} />
                </Route>
              ),
          )}
          <Route component={PageNotFound} />
        </Switch>
      </AppShell.Main>
    </AppShell>
  );
}
