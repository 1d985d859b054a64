//! Making up a game's settings.

use sightline::{Band, ClassConfig, Config, RotationForm};

use super::Dice;
use crate::script::THRONG;

const CLASSES: [&str; 3] = ["boat", "monster", "titan"];

impl Dice {
    pub(super) fn config(&mut self) -> Config {
        let mut config = Config::default();
        config.tick_rate = self.pick([30, 30, 30, 30, 10, 60]);
        config.interest.radius = self.pick([40.0, 120.0, 120.0]);
        config.interest.budget = match self.ids {
            THRONG => self.pick([0, 0, 70, 200]),
            _ if self.is_large() => self.pick([0, 10, 70, 70]),
            _ => self.pick([0, 3, 10, 200]),
        };
        config.interest.linger = self.pick([0.0, 0.5, 1.0]);
        config.interest.pass_rate = self.pick([4, 4, config.tick_rate]);
        config.streaming.full_rate_cap = self.pick([0, 4, 24]);
        config.streaming.engaged_full_rate_cap = self.pick([0, 2, 12]);
        config.streaming.cap_interval = self.pick([2, 3]);
        config.streaming.enters_per_tick = self.pick([0, 2, 50, 50]);
        config.streaming.bytes_per_second = self.pick([0, 0, 0, 2000]);
        config.streaming.max_datagram_size = self.pick([512, 1100]);
        config.density.enabled = self.one_in(4);
        (config.density.sparse, config.density.crowded) = self.pick([(1, 6), (8, 40)]);
        config.far.radius = self.pick([0.0, 0.0, 200.0, 600.0]);
        config.far.max_markers = self.pick([3, 64, 64]);
        if self.has_crowd {
            config.crowd.radius = self.pick([0.0, 60.0, 200.0, 700.0, 700.0, 20_000.0]);
            config.crowd.rate = self.pick([config.crowd.rate, config.crowd.rate, 1.0, 10.0]);
            config.crowd.precision = self.pick([config.crowd.precision, config.crowd.precision, 0.0625, 2.0]);
        }
        config.classes.extend(CLASSES.map(|name| (name.to_owned(), self.class())));
        config
    }

    fn class(&mut self) -> ClassConfig {
        use RotationForm::{Full, Yaw, YawPitch};
        let bands =
            [(40.0, 2), (80.0, self.pick([4, 5]))].map(|(beyond, interval)| Band { beyond, interval });
        let mut class = ClassConfig::default();
        class.radius = Some(self.pick([24.0, 64.0, 120.0, 300.0]));
        class.budget = Some(self.pick([0, 1, 2, 6]));
        class.precision = Some(self.pick([1.0 / 64.0, 0.01, 0.5]));
        class.rotation = Some(self.pick([RotationForm::None, Yaw, YawPitch, Full]));
        class.bands = Some(bands[..self.random.usize(..=2)].to_vec());
        class.far_radius = Some(self.pick([0.0, 160.0, 2000.0]));
        if self.has_crowd {
            class.crowd_radius = self.pick([None, None, Some(0.0), Some(30.0), Some(400.0), Some(3000.0)]);
        }
        class
    }
}
