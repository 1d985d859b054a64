// References, and the state of the world and its scopes.

#include <stddef.h>

#include "stage.h"

enum { ORC = 7, ROGUE = 8, KEY = 3 };

typedef struct {
    uint64_t threat;
    uint64_t target;
} Aggro;

static const SightlineComponentSpec SPEC = {.size = sizeof SPEC, .key = KEY};
static const uint32_t REFERENCES[] = {offsetof(Aggro, target)};

static uint64_t target_of_orc(Stage *stage) {
    Aggro aggro = {0};
    SightlineBuffer bytes = {(uint8_t *)&aggro, sizeof aggro, 0};
    OK(sightline_client_component(stage->client, ORC, KEY, &bytes));
    CHECK(aggro.threat == 50);
    return aggro.target;
}

static void a_reference_is_0_until_the_client_has_its_target(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity orc = spawn_at(stage.server, 10, ORC);
    Aggro aggro = {.threat = 50, .target = ROGUE};
    const uint8_t *bytes = (const uint8_t *)&aggro;
    OK(sightline_world_set_component_with_references(stage.server, orc, &SPEC, bytes, sizeof aggro, REFERENCES, 1));
    step(&stage);
    CHECK(target_of_orc(&stage) == 0);
    spawn_at(stage.server, 20, ROGUE);
    for (int tick = 0; tick < 10; tick++) step(&stage);
    CHECK(target_of_orc(&stage) == ROGUE);
    GIVES(BAD_ARGUMENT, sightline_world_set_component_with_references(stage.server, orc, &SPEC, bytes, 15, REFERENCES, 1));
    SAYS("a reference's offset is 8");
    GIVES(NULL_POINTER, sightline_world_set_component_with_references(stage.server, orc, &SPEC, bytes, 16, NULL, 1));
    close_stage(&stage);
}

// The client's score, or -1. It must have been told of a change.
static int next_score(Stage *stage) {
    step(stage);
    SightlineChange change = only_change(stage);
    CHECK(change.kind == SIGHTLINE_CHANGE_KIND_STATE && change.key == KEY);
    uint8_t score[1];
    SightlineBuffer bytes = BUFFER(score);
    SightlineStatus status = sightline_client_state(stage->client, KEY, &bytes);
    CHECK(status == (change.removed ? SIGHTLINE_STATUS_NOT_FOUND : SIGHTLINE_STATUS_OK));
    return change.removed ? -1 : score[0];
}

static void a_client_gets_the_state_of_its_scope_or_else_of_the_world(void) {
    Stage stage = open_stage(NULL);
    const uint64_t public_scope = 0;
    const SightlineAudience nobody = {.kind = SIGHTLINE_AUDIENCE_KIND_CLEARED};
    uint8_t scores[] = {1, 2}, read[1];
    OK(sightline_world_set_state(stage.server, NULL, &SPEC, &scores[0], 1, NULL, 0));
    CHECK(next_score(&stage) == 1);
    OK(sightline_world_set_state(stage.server, &public_scope, &SPEC, &scores[1], 1, NULL, 0));
    CHECK(next_score(&stage) == 2);
    OK(sightline_world_clear_state(stage.server, &public_scope));
    CHECK(next_score(&stage) == 1);
    OK(sightline_world_set_state_audience(stage.server, NULL, KEY, &nobody));
    CHECK(next_score(&stage) == -1);

    SightlineBuffer bytes = BUFFER(read);
    OK(sightline_world_state(stage.server, NULL, KEY, &bytes));
    CHECK(read[0] == 1);
    OK(sightline_world_remove_state(stage.server, NULL, KEY));
    GIVES(NOT_FOUND, sightline_world_state(stage.server, NULL, KEY, &bytes));
    close_stage(&stage);
}

void test_state(void) {
    RUN(a_reference_is_0_until_the_client_has_its_target);
    RUN(a_client_gets_the_state_of_its_scope_or_else_of_the_world);
}
