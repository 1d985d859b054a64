#include "stage.h"

#include <stdlib.h>

// With any argument it runs the network's tests, and without one the rest.
int main(int argc, char **argv) {
    (void)argv;
    CHECK(sightline_abi_version() == SIGHTLINE_ABI_VERSION);
    if (argc > 1) {
        test_network();
        return 0;
    }
    test_story();
    test_crowd();
    test_secrets();
    test_spectating();
    test_state();
    test_walls();
    test_bad_input();
    test_growth();
    test_abilities();
    test_spawns();
    test_prediction();
    test_threads();
    return 0;
}

void check(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, condition, sightline_last_error());
    exit(1);
}

Stage open_stage(const char *settings) {
    Stage stage = {0};
    OK(sightline_server_new(settings, &stage.server));
    OK(sightline_client_new(&stage.client));
    stage.hero = spawn_at(stage.server, 0, 1);
    OK(sightline_server_add_viewer(stage.server, stage.hero, &stage.viewer));
    step(&stage);
    CHECK(only_change(&stage).net_id == 1);
    return stage;
}

void close_stage(Stage *stage) {
    OK(sightline_free(stage->server));
    OK(sightline_free(stage->client));
}

void step(Stage *stage) {
    SightlinePayload payloads[ROOM];
    uint8_t bytes[8192];
    SightlineBuffer bodies = BUFFER(bytes);
    size_t count;

    stage->now += 1.0 / 30;
    OK(sightline_server_tick(stage->server, stage->now));
    OK(sightline_server_payloads(stage->server, payloads, sizeof *payloads, ROOM, &count, &bodies));
    for (size_t i = 0; i < count; i++) {
        SightlineExtent body = payloads[i].body;
        if (payloads[i].viewer.bits != stage->viewer.bits) continue;
        OK(sightline_client_receive(stage->client, stage->now, payloads[i].channel, bytes + body.offset, body.length));
    }
    OK(sightline_client_update(stage->client, stage->now));
    OK(sightline_client_catch_up(stage->client));

    OK(sightline_client_flush(stage->client, payloads, sizeof *payloads, ROOM, &count, &bodies));
    for (size_t i = 0; i < count; i++) payloads[i].viewer = stage->viewer;
    OK(sightline_server_receive(stage->server, payloads, sizeof *payloads, count, bytes, bodies.length, NULL));
}

SightlineEntity spawn_at(SightlineServer *server, double x, uint64_t net_id) {
    SightlineSpawn spawn = {.size = sizeof spawn, .pose.position.x = x, .net_id = net_id};
    SightlineAttributeEntry health = {.id = HEALTH, .value = 80};
    SightlineEntity entity;
    OK(sightline_world_spawn(server, &spawn, &health, 1, &entity));
    return entity;
}

SightlineChange only_change(Stage *stage) {
    SightlineChange change;
    SightlineBuffer no_bodies = {0};
    size_t count;
    OK(sightline_client_take_changes(stage->client, &change, sizeof change, 1, &count, &no_bodies));
    CHECK(count == 1);
    return change;
}

bool has_replica(Stage *stage, uint64_t net_id) {
    SightlineReplicaInfo info = {.size = sizeof info};
    return sightline_client_replica(stage->client, net_id, &info) == SIGHTLINE_STATUS_OK;
}
