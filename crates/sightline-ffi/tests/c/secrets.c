// No write shows a client what the game has hidden.

#include "stage.h"

enum { ORC = 7, PLAN = 3 };

static const SightlineAudience EVERYONE = {.kind = SIGHTLINE_AUDIENCE_KIND_EVERYONE};
static const SightlineAudience OWNER = {.kind = SIGHTLINE_AUDIENCE_KIND_OWNER};
static const SightlineAudience RED = {.kind = SIGHTLINE_AUDIENCE_KIND_CLEARED, .mask = 1};
static const SightlineAudience BLUE = {.kind = SIGHTLINE_AUDIENCE_KIND_CLEARED, .mask = 2};

static void write_plan(Stage *stage, SightlineEntity orc, SightlineAudience audience, uint8_t plan) {
    SightlineComponentSpec spec = {.size = sizeof spec, .key = PLAN, .audience = audience};
    OK(sightline_world_set_component(stage->server, orc, &spec, &plan, 1));
    step(stage);
}

// Whether a client of the red team gets the second of two writes, between which an audience may be set.
static bool red_learns(SightlineAudience first, const SightlineAudience *set, SightlineAudience second) {
    Stage stage = open_stage(NULL);
    OK(sightline_viewer_set_clearance(stage.server, stage.viewer, RED.mask));
    SightlineEntity orc = spawn_at(stage.server, 10, ORC);
    write_plan(&stage, orc, first, 1);
    if (set) OK(sightline_world_set_component_audience(stage.server, orc, PLAN, set));
    write_plan(&stage, orc, second, 2);

    uint8_t plan[1];
    SightlineBuffer bytes = BUFFER(plan);
    bool learns = sightline_client_component(stage.client, ORC, PLAN, &bytes) == SIGHTLINE_STATUS_OK;
    CHECK(has_replica(&stage, ORC) && (!learns || plan[0] == 2));
    close_stage(&stage);
    return learns;
}

static void a_write_can_hide_a_component_and_never_widens_its_audience(void) {
    CHECK(!red_learns(EVERYONE, NULL, OWNER));
    CHECK(!red_learns(OWNER, NULL, EVERYONE));
    CHECK(!red_learns(RED, NULL, BLUE));
    CHECK(red_learns(BLUE, NULL, RED));
    CHECK(!red_learns(EVERYONE, &OWNER, EVERYONE));
    CHECK(!red_learns(RED, &BLUE, RED));
    CHECK(!red_learns(OWNER, &EVERYONE, OWNER));
    CHECK(red_learns(OWNER, &EVERYONE, EVERYONE));
}

static void replacing_an_attribute_can_hide_it_and_never_reveals_it(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity orc = spawn_at(stage.server, 10, ORC);
    step(&stage);
    SightlineAttributeEntry read, entries[] = {
        {.id = HEALTH, .value = 1, .audience = OWNER},
        {.id = HEALTH, .value = 2, .audience = EVERYONE},
        {.id = HEALTH, .value = 3, .audience = RED},
    };
    for (int i = 0; i < 2; i++) {
        OK(sightline_world_replace_attributes(stage.server, orc, &entries[i], 1));
        step(&stage);
        CHECK(has_replica(&stage, ORC));
        GIVES(NOT_FOUND, sightline_client_attribute(stage.client, ORC, HEALTH, &read));
    }
    GIVES(BAD_ARGUMENT, sightline_world_replace_attributes(stage.server, orc, &entries[2], 1));
    SAYS("is for Owner, not Cleared(1)");
    OK(sightline_world_attribute(stage.server, orc, HEALTH, &read));
    CHECK(read.value == 2);
    close_stage(&stage);
}

void test_secrets(void) {
    RUN(a_write_can_hide_a_component_and_never_widens_its_audience);
    RUN(replacing_an_attribute_can_hide_it_and_never_reveals_it);
}
