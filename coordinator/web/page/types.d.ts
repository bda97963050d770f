/* What the page reads of docs/api.md and of Chart.js. Only the type checker sees this file. */

type Maybe<T> = T | null | undefined;
type Content = Node | string | false | null | undefined | Content[];
type Attributes = Record<string, Maybe<string | number | boolean>>;
type Query = Record<string, Maybe<string | number>>;
type Tone = "good" | "bad" | "warning" | "active" | "quiet";

/** `path` is decoded. `query` holds all of a view's state. */
interface Route { path: string[]; query: URLSearchParams }
/** `settled` says that nothing in it is about to change, so it is asked for less often. */
interface View { title: string; content: Content; settled?: boolean }
/** Gives the JSON of a route under api/. With a `stage`, a recent answer of the same stage will do. */
type Get = (path: string[], query?: Query, stage?: string) => Promise<any>;

interface Table<Row> { total: Maybe<number>; rows: Row[] }
interface Column<Row> {
    heading: string;
    cell: (row: Row) => Content;
    /** The first click's `sort`, as the API takes it. */
    sort?: string;
    /** Classes: `number` aligns right, and `minor` is left out of a narrow window. */
    kind?: string;
    hint?: string;
}
interface TableLayout<Row> {
    /** Prefixes its parameters in the URL. */
    id: string;
    title: string;
    size: number;
    columns: Column<Row>[];
    identity: (row: Row) => unknown[];
    empty: Content;
    note?: Content;
    tone?: (row: Row) => Maybe<Tone>;
}

interface TargetStatus {
    target: string; compiler: Maybe<string>; total: number; ended: number; queued: number; progress: number;
    eta_s: Maybe<number>; speedup: Maybe<number>; running: number; agents: number; quarantined: number;
    obstacle: Maybe<string>; waits_for_twins: boolean;
}
interface Campaign {
    name: string; state: string; created_at: number; progress: number; eta_s: Maybe<number>; changed_at: number;
    jobs: Record<"total" | "queued" | "running" | "done" | "unsupported" | "failed" | "cancelled", number>;
    trials: number; failed_trials: number; reused_results: number; speedup: Maybe<number>;
    jobs_per_s: Maybe<number>; trials_per_s: Maybe<number>; targets: TargetStatus[];
    search: string; budget: Maybe<number>; time_limit_s: Maybe<number>; priority: number; cache_mode: string;
    engine: string; base: Maybe<string>; max_workspace: Maybe<number>; deterministic: boolean;
}
interface Moment { at: number; progress: number; jobs: number; trials: number }
interface Bin { from: number; to: Maybe<number>; problems: number }
interface TunedProblem {
    key: string; target: string; solver: string; occurrences: Maybe<number>; time_ms: Maybe<number>;
    default_ms: Maybe<number>; speedup: Maybe<number>; total_ms: Maybe<number>;
}
interface Failure {
    trials: number; cause: string; outcome: string; solver: string; target: string; last_at: number; key: string;
    config: string; agent: Maybe<string>; message: Maybe<string>; command: Maybe<string>;
}
interface Unsolved { key: string; target: string; state: string; message: Maybe<string> }
/** All that is drawn of a campaign. An import or a release has the first three only. */
interface Findings {
    name: string; speedups: Bin[]; problems: Table<TunedProblem>;
    progress: Moment[]; failures: Table<Failure>; unsolved: Table<Unsolved>;
}

interface Device {
    name: string; device: string; target: string; model: string; engine: string; state: string; cause: Maybe<string>;
    campaign: Maybe<string>; key: Maybe<string>; job_s: Maybe<number>; silent_s: Maybe<number>;
    measuring: Maybe<number>; failed_trials: number; setbacks: number;
}
type DeviceCounts = Record<string, Maybe<number>>;

interface Trial {
    number: number; solver: string; config: string; outcome: string; time_ms: Maybe<number>; message: Maybe<string>;
    agent: string; lease: string;
}
interface Result {
    key: string; target: string; solver: string; config: Maybe<string>; time_ms: Maybe<number>; best: boolean;
    default_ms: Maybe<number>; default_config?: Maybe<string>; workspace: Maybe<number>; spread?: Maybe<number>;
    verified: Maybe<boolean>; deterministic: Maybe<boolean>; disturbed?: boolean; reused?: boolean;
    error?: Maybe<number>; trials?: number; algorithm: Maybe<string>; solver_version: Maybe<string>;
    compiler: Maybe<string>; model: Maybe<string>; agent?: string; device?: string; driver?: string;
    cache_mode?: string; measured_at?: string;
}
interface Job {
    target: string; state: string; message?: Maybe<string>; occurrences?: number; results: Result[]; trials: Trial[];
    reasons: {solver: string; reason: string}[];
}
interface Problem { key: string; operator?: string; dimensions?: Record<string, number>; flop?: number; jobs: Job[] }

interface Source { name: string; kind: string }
type Side = Maybe<{config: string; time_ms: Maybe<number>}>;
interface Change {
    change: string; regression: boolean; target: string; key: string; solver: string; note: Maybe<string>;
    before: Side; after: Side; ratio: Maybe<number>;
}
interface Comparison {
    pending?: boolean; before: string; after: string; same: number; regressions: number;
    counts: Record<string, number>; changes: Table<Change>;
}

interface Snapshot {
    source: {name: string; kind: string}; made_at: number; speedup: Maybe<number>; speedups: Bin[];
    problems: Table<TunedProblem>; details: Record<string, Problem | Result[]>; status?: Campaign;
    progress?: Moment[]; failures?: Table<Failure>; unsolved?: Table<Unsolved>; comparison?: Comparison;
}

interface ChartLayout { type: string; data: {labels?: unknown[]; datasets: object[]}; options: object }
declare class Chart {
    constructor(canvas: HTMLCanvasElement, layout: ChartLayout);
    static defaults: any;
    data: ChartLayout["data"];
    options: object;
    update(): void;
    destroy(): void;
}
