import { Skeleton } from "@mantine/core";
import { Component, lazy, type ReactNode, Suspense } from "react";
import { Muted } from "../../components/text.tsx";
import type { SchemaFormProps } from "./schema-form.tsx";

const SchemaForm = lazy(() => import("./schema-form.tsx"));

/** A form for a server's schema, which may be one that no form can show. */
export class SchemaFields extends Component<SchemaFormProps, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (this.state.hasFailed) return <Muted>No form can be made from this schema.</Muted>;
    return (
      <Suspense fallback={<Skeleton h="4rem" />}>
        <SchemaForm {...this.props} />
      </Suspense>
    );
  }
}
