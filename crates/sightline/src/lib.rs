//! Replicates a crowded game world to its players.
