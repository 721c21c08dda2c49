export { appsOf, listedForViews, modelToolNames } from "./apps.ts";
export { type Catalog, type CatalogTool, type Lists, mergeCatalog, singleCatalog } from "./catalog.ts";
export { directoryOf } from "./directory.ts";
export { linksIn, renameLinks } from "./links.ts";
export { isServed, type Listing, type Named, prepareListing, type Tool, toListing } from "./listing.ts";
export type { CatalogEntry } from "./name-index.ts";
export { mightOwn, type NameRules, namesOf, qualify, refusesServer } from "./names.ts";
export { matchGranted, matchServer, type ServerNames } from "./patterns.ts";
export { withPortableSchema } from "./portable-schema.ts";
export { type Evidence, termsOf, weightAt, withSearch } from "./search/evidence.ts";
export { SearchHistory } from "./search/history.ts";
export { SearchIndexes } from "./search/indexes.ts";
export type { Query, Signals } from "./search/tool-index.ts";
export {
  allowsTool,
  allowsWhole,
  approvalFor,
  rulesFor,
  select,
  showsServer,
  toolsMatching,
} from "./selection.ts";
export { fullNameOf, mightBeShortName, shortNameOf } from "./short-names.ts";
export { signatureOf } from "./signature.ts";
export { suggest } from "./suggest.ts";
export { qualifyUri, type ResourceLocation } from "./uri-index.ts";
export { type WorkingSet, withCall, withFound, withSent } from "./working-set.ts";
