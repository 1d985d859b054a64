// What `/snapshot` answers. Places are x and z, in metres.

export type Place = [number, number];

export interface Dot {
  id: string;
  at: Place;
  tier: "near" | "far" | "unseen";
  interval?: number;
  label?: string;
}

export interface TickFigures {
  tick: number;
  milliseconds: number;
  viewers: number;
  reliable_bytes: number;
  unreliable_bytes: number;
}

export interface Snapshot {
  tick: number;
  tick_rate: number;
  entity_count: number;
  viewer_count: number;
  range: number;
  exit_margin: number;
  viewers: { id: string; label: string }[];
  view: {
    id: string;
    label: string;
    pawn: Dot | null;
    foci: { corners: [number[], number[]] | null; scale: number }[];
    engagement_radius: number;
    held: number;
    markers: number;
  } | null;
  map: {
    scope: string;
    centre: Place;
    dots: Dot[];
    sampled: boolean;
    zones: { min: Place; max: Place; owner: string }[];
  };
  selected: (Dot & { name: string; played_by: string | null; sentence: string | null; explanation: Explanation | null }) | null;
  ticks: TickFigures[];
}

interface Explanation {
  class: string;
  reason: { rule: string };
  distance: number | null;
  /** `null` if it is unlimited. */
  range: number | null;
  relevance: { total: number };
  pace: { engaged: boolean } | null;
}
