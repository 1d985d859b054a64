// What `/snapshot` answers. Places are x and z, in metres.

export type Place = [number, number];

export interface Dot {
  id: string;
  at: Place;
  tier: "near" | "crowd" | "far" | "unseen";
  is_covered?: boolean;
  interval?: number;
  label?: string;
}

export interface TickFigures {
  tick: number;
  /** Since the recording began. */
  seconds: number;
  milliseconds: number;
  viewers: number;
  reliable_bytes: number;
  unreliable_bytes: number;
  /** A part of those two. */
  crowd_bytes: number;
}

export interface Listed {
  id: string;
  player: string | null;
  label: string;
  is_bot: boolean;
}

export interface Snapshot {
  run: string;
  tick: number;
  tick_rate: number;
  entity_count: number;
  viewer_count: number;
  range: number;
  exit_margin: number;
  crowd_radius: number;
  viewers: Listed[];
  has_more_viewers: boolean;
  view: View | null;
  map: {
    scope: string;
    centre: Place;
    dots: Dot[];
    sampled: boolean;
    walls: [Place, Place][];
    zones: { min: Place; max: Place; owner: string }[];
  };
  selected: Selected | null;
  ticks: TickFigures[];
}

interface View extends Listed {
  pawn: Dot | null;
  vantages: { min: Place; max: Place; scale: number }[];
  engagement_radius: number;
  held: number;
  figures: number;
  crowd_period_seconds: number | null;
  markers: number;
  stalled_seconds: number;
}

interface Selected extends Dot {
  name: string;
  scope: string;
  /** `null` if it is unlimited. */
  range: number | null;
  crowd_radius: number;
  look: number;
  played_by: Listed | null;
  sentence: string | null;
  explanation: Explanation | null;
}

interface Explanation {
  class: string;
  reason: { rule: string };
  distance: number | null;
  /** `null` if it is unlimited. */
  range: number | null;
  relevance: { total: number };
  figure: { status: string };
  wall: { point: [number, number, number] } | null;
  pace: { engaged: boolean } | null;
}
