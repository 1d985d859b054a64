//! Bounded memory: what the server and each client have allocated and not freed, against a ceiling that
//! depends on the size of the game and not on its length.

use crate::Outcome;
use crate::model::Model;
use crate::network::Network;

/// The ceilings are about twice the most that sound games were seen to need.
pub(crate) fn check(model: &Model<'_>, network: &Network) -> Outcome {
    let (entities, tick_rate) = (model.setup.ids as i64, i64::from(model.setup.config.tick_rate));
    // The history and the journal are many seconds deep while some viewer draws from far back.
    let remembered = 25 * tick_rate * (1000 + 100 * entities);
    let (server, ceiling) = (network.server.bytes(), 150_000 + entities * 8000 + remembered);
    ensure!(
        server <= ceiling,
        "the server has {server} bytes on the heap, and should need {ceiling} at most"
    );
    for (seat, player) in &network.players {
        let (client, ceiling) = (player.client.bytes(), 120_000 + entities * 10_000);
        ensure!(
            client <= ceiling,
            "client {seat} has {client} bytes on the heap, and should need {ceiling} at most"
        );
    }
    Ok(())
}
