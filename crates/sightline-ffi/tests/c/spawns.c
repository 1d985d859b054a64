#include "stage.h"

static uint64_t shoot(Stage *stage, uint64_t *input) {
    SightlineFlight flight = {.size = sizeof flight, .velocity.x = 30};
    uint64_t id;
    OK(sightline_client_send_input(stage->client, NULL, 0, input));
    OK(sightline_client_predict_spawn(stage->client, *input, &flight, &id));
    return id;
}

static void a_predicted_spawn_flies_and_is_confirmed_or_withdrawn(void) {
    Stage stage = open_stage(NULL);
    uint64_t first, second;
    uint64_t arrow = shoot(&stage, &first), dud = shoot(&stage, &second);
    step(&stage);

    SightlinePredictedSpawn flying[2];
    size_t count;
    OK(sightline_client_predicted_spawns(stage.client, flying, sizeof *flying, 2, &count));
    CHECK(count == 2 && flying[0].id == arrow && fabs(flying[0].pose.position.x - 1) < 0.001);

    SightlineSpawn spawn = {.size = sizeof spawn, .net_id = 9, .input_viewer = stage.viewer, .input_number = first};
    SightlineEntity entity;
    OK(sightline_world_spawn(stage.server, &spawn, NULL, 0, &entity));
    OK(sightline_viewer_set_applied_input(stage.server, stage.viewer, second));
    for (int tick = 0; tick < 3; tick++) step(&stage);

    SightlineChange changes[3];
    SightlineBuffer no_bodies = {0};
    OK(sightline_client_take_changes(stage.client, changes, sizeof *changes, 3, &count, &no_bodies));
    CHECK(count == 3 && changes[1].kind == SIGHTLINE_CHANGE_KIND_ENTERED);
    CHECK(changes[0].kind == SIGHTLINE_CHANGE_KIND_SPAWN_CONFIRMED && changes[0].spawn == arrow && changes[0].net_id == 9);
    CHECK(changes[2].kind == SIGHTLINE_CHANGE_KIND_SPAWN_WITHDRAWN && changes[2].spawn == dud);
    close_stage(&stage);
}

void test_spawns(void) {
    RUN(a_predicted_spawn_flies_and_is_confirmed_or_withdrawn);
}
