#include "stage.h"

enum { STAMINA = 1 };

// Each input is a stride east, which costs a point of stamina. The context keeps the handle, to try it afterwards.
static bool stride(void *context, SightlinePrediction *state, const uint8_t *input, size_t length) {
    SightlinePose pose;
    uint8_t stamina[1];
    SightlineBuffer buffer = BUFFER(stamina);
    CHECK(length == 1);
    GIVES(NOT_FOUND, sightline_prediction_pose(state, SIGHTLINE_BODY_KIND_VEHICLE, &pose));
    GIVES(NOT_FOUND, sightline_prediction_component(state, SIGHTLINE_BODY_KIND_PAWN, 9, &buffer));
    OK(sightline_prediction_pose(state, SIGHTLINE_BODY_KIND_PAWN, &pose));
    OK(sightline_prediction_component(state, SIGHTLINE_BODY_KIND_PAWN, STAMINA, &buffer));
    pose.position.x += input[0];
    stamina[0]--;
    OK(sightline_prediction_set_pose(state, SIGHTLINE_BODY_KIND_PAWN, &pose));
    OK(sightline_prediction_set_component(state, SIGHTLINE_BODY_KIND_PAWN, STAMINA, stamina, 1));
    *(SightlinePrediction **)context = state;
    return true;
}

static bool meddle(void *context, SightlinePrediction *state, const uint8_t *input, size_t length) {
    SightlinePose nowhere = {.position.x = NAN};
    GIVES(BUSY, sightline_client_send_input(context, input, length, NULL));
    GIVES(BAD_ARGUMENT, sightline_prediction_set_pose(state, SIGHTLINE_BODY_KIND_PAWN, &nowhere));
    OK(sightline_free(state));
    return true;
}

static bool give_up(void *context, SightlinePrediction *state, const uint8_t *input, size_t length) {
    stride(context, state, input, length);
    return false;
}

static void the_pawn_shows_inputs_that_the_server_takes_later_at_one_a_tick(void) {
    Stage stage = open_stage("pace_inputs = true");
    SightlineComponentSpec spec = {.size = sizeof spec, .key = STAMINA, .predicted = true};
    SightlinePrediction *state = NULL;
    uint8_t stamina[1] = {100}, east[1] = {2}, bytes[ROOM];
    uint32_t due;
    OK(sightline_world_set_component(stage.server, stage.hero, &spec, stamina, 1));
    step(&stage);
    OK(sightline_client_inputs_due(stage.client, &due));
    CHECK(due == 1);

    for (int i = 0; i < 3; i++) OK(sightline_client_send_input(stage.client, east, 1, NULL));
    for (int tick = 0; tick < 150; tick++) {
        SightlineClientInput inputs[4];
        SightlineBuffer bodies = BUFFER(bytes), buffer = BUFFER(stamina);
        size_t count;
        OK(sightline_client_simulate(stage.client, stride, &state));
        OK(sightline_client_component(stage.client, 1, STAMINA, &buffer));
        CHECK(stamina[0] == 97);
        step(&stage);
        OK(sightline_server_take_inputs(stage.server, inputs, sizeof *inputs, 4, &count, &bodies));
        CHECK(count == (tick < 3));
        if (count) OK(sightline_viewer_simulate(stage.server, stage.viewer, stride, &state, bytes, 1));
    }
    SightlineReplicaInfo pawn = {.size = sizeof pawn};
    OK(sightline_client_replica(stage.client, 1, &pawn));
    CHECK(pawn.latest_pose.position.x == 6 && fabs(pawn.pose.position.x - 6) < 1e-6);
    GIVES(BAD_ARGUMENT, sightline_viewer_simulate(stage.server, stage.viewer, give_up, &state, east, 1));
    step(&stage);
    OK(sightline_client_replica(stage.client, 1, &pawn));
    CHECK(pawn.latest_pose.position.x == 6);
    GIVES(STALE_HANDLE, sightline_prediction_pose(state, SIGHTLINE_BODY_KIND_PAWN, &pawn.pose));
    close_stage(&stage);
}

static void a_step_that_misbehaves_is_refused(void) {
    Stage stage = open_stage(NULL);
    OK(sightline_client_send_input(stage.client, NULL, 0, NULL));
    GIVES(NULL_POINTER, sightline_client_simulate(stage.client, NULL, NULL));
    GIVES(STALE_HANDLE, sightline_client_simulate(stage.client, meddle, stage.client));
    close_stage(&stage);
}

void test_prediction(void) {
    RUN(the_pawn_shows_inputs_that_the_server_takes_later_at_one_a_tick);
    RUN(a_step_that_misbehaves_is_refused);
}
