/** Something to look for: an admin's pattern, or with no `pattern` the credentials that secretlint knows. */
export interface Detector {
  pattern?: { name: string; regex: string };
  masks: boolean;
}

export interface ScanRequest {
  texts: string[];
  detectors: Detector[];
}

/** How often one rule matched. It never holds what was matched. */
export interface Tally {
  /** An index into the request's detectors. */
  detector: number;
  rule: string;
  count: number;
}

/** The maps hold only the texts that changed, by their indexes. */
export interface ScanReport {
  tallies: Tally[];
  /** With the matches of the detectors that mask replaced. */
  masked: Map<number, string>;
  /** With every match replaced. */
  redacted: Map<number, string>;
}

/** A range of a text, and the rule that matched it. */
export interface Match {
  start: number;
  end: number;
  rule: string;
}
