// The page's data. `report.rs` defines it and explains the fields.

type Pair = [usual: number, bad: number];
type Dot = [entity: number, x: number, z: number];
type Layer = "truth" | "full_rate" | "thinned" | "figures" | "markers" | "covered";
type Measure = "bytes" | "held" | "error" | "yaw_error" | "tick" | "crowd_bytes" | "figures" | "crowd_error";

type Period = { time: number } & Partial<Record<Measure, Pair | null>>;

type Frame = {
  time: number;
  origin: [x: number, z: number];
  eye: number;
  counts: [existing: number, replicas: number, markers: number, figures: number];
} & Record<Layer, Dot[]>;

interface MapData {
  ids: string[];
  viewer: number;
  range: number;
  crowd_radius: number;
  quantum: number;
  step: number;
  frames: Frame[];
  walls: [x0: number, z0: number, x1: number, z1: number, low: number, high: number][];
}

interface ReportData {
  trace: string;
  conditions: string;
  headlines: { label: string; value: string; detail: string }[];
  periods: Period[];
  map: MapData | null;
  settings: string;
}
