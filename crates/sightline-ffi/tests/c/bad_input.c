// Mistakes give a status and a message, and lose nothing.

#include "stage.h"

static void a_null_pointer_is_named_and_nothing_is_done(void) {
    Stage stage = open_stage(NULL);
    SightlineSpawn spawn = {.size = sizeof spawn};
    SightlineEntity entity;
    SightlineBuffer nowhere = {NULL, 16, 0};
    size_t count;

    GIVES(NULL_POINTER, sightline_server_new(NULL, NULL));
    GIVES(NULL_POINTER, sightline_server_tick(NULL, 0));
    GIVES(NULL_POINTER, sightline_world_spawn(stage.server, NULL, NULL, 0, &entity));
    SAYS("`spawn` is null");
    GIVES(NULL_POINTER, sightline_world_spawn(stage.server, &spawn, NULL, 0, NULL));
    GIVES(NULL_POINTER, sightline_world_spawn(stage.server, &spawn, NULL, 3, &entity));
    SAYS("`attributes` is null, but its length is 3");
    GIVES(NULL_POINTER, sightline_world_entities(stage.server, NULL, 4, &count));
    GIVES(NULL_POINTER, sightline_world_entities(stage.server, &entity, 1, NULL));
    GIVES(NULL_POINTER, sightline_world_class(stage.server, NULL, NULL));
    GIVES(NULL_POINTER, sightline_server_stats(stage.server, NULL));
    GIVES(NULL_POINTER, sightline_client_class_name(stage.client, 0, &nowhere));

    OK(sightline_world_entities(stage.server, &entity, 1, &count));
    CHECK(count == 1);
    close_stage(&stage);
}

static void an_empty_array_may_be_null(void) {
    Stage stage = open_stage(NULL);
    OK(sightline_world_set_poses(stage.server, NULL, NULL, 0, NULL));
    OK(sightline_client_send_message(stage.client, NULL, 0));
    OK(sightline_free(NULL));
    close_stage(&stage);
}

static void a_freed_invented_or_mistaken_handle_is_refused(void) {
    Stage old = open_stage(NULL);
    close_stage(&old);
    Stage stage = open_stage(NULL);

    GIVES(STALE_HANDLE, sightline_server_tick(old.server, 0));
    SAYS("the server has been freed");
    GIVES(STALE_HANDLE, sightline_client_update(old.client, 0));
    GIVES(STALE_HANDLE, sightline_free(old.server));
    GIVES(STALE_HANDLE, sightline_server_tick((SightlineServer *)&stage, 0));
    for (uintptr_t small = 1; small < 100; small++) GIVES(STALE_HANDLE, sightline_free((void *)small));
    GIVES(STALE_HANDLE, sightline_server_tick((SightlineServer *)stage.client, 0));
    SAYS("a client was given in place of a server");
    GIVES(STALE_HANDLE, sightline_listener_shutdown((SightlineListener *)stage.server, "bye"));
    close_stage(&stage);
}

static void a_stale_entity_or_viewer_never_reaches_its_successor(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity gone = spawn_at(stage.server, 1, 2), invented = {UINT64_MAX};
    SightlineViewer successor;
    OK(sightline_world_despawn(stage.server, gone));
    step(&stage);
    spawn_at(stage.server, 1, 3);
    OK(sightline_server_remove_viewer(stage.server, stage.viewer));
    OK(sightline_server_add_viewer(stage.server, stage.hero, &successor));

    GIVES(STALE_ENTITY, sightline_world_despawn(stage.server, gone));
    GIVES(STALE_ENTITY, sightline_world_despawn(stage.server, invented));
    GIVES(STALE_ENTITY, sightline_world_despawn(stage.server, (SightlineEntity){0}));
    GIVES(STALE_VIEWER, sightline_viewer_set_clearance(stage.server, stage.viewer, 1));
    GIVES(STALE_VIEWER, sightline_viewer_set_clearance(stage.server, (SightlineViewer){0}, 1));
    close_stage(&stage);
}

static void a_short_buffer_is_told_its_size_and_loses_nothing(void) {
    Stage stage = open_stage(NULL);
    spawn_at(stage.server, 1, 2);
    OK(sightline_world_emit_to_scope(stage.server, 0, 9, SIGHTLINE_CHANNEL_RELIABLE, (const uint8_t *)"hello", 5));
    step(&stage);

    SightlineChange changes[2];
    char bytes[6] = "-----";
    SightlineBuffer bodies = {bytes, 4, 0};
    size_t count;
    GIVES(SHORT_BUFFER, sightline_client_take_changes(stage.client, changes, sizeof *changes, 1, &count, &bodies));
    CHECK(count == 2 && bodies.length == 5);
    GIVES(SHORT_BUFFER, sightline_client_take_changes(stage.client, changes, sizeof *changes, 2, &count, &bodies));
    SAYS("room for 4 bytes, but needs 5");
    CHECK(bytes[4] == '-');

    spawn_at(stage.server, 1, 3);
    step(&stage);
    bodies.capacity = bodies.length;
    OK(sightline_client_take_changes(stage.client, changes, sizeof *changes, 2, &count, &bodies));
    CHECK(changes[0].net_id == 2 && changes[1].event_kind == 9 && strcmp(bytes, "hello") == 0);
    CHECK(only_change(&stage).net_id == 3);
    close_stage(&stage);
}

static void an_input_outlasts_a_short_buffer_and_comes_once(void) {
    Stage stage = open_stage(NULL);
    OK(sightline_client_send_input(stage.client, (const uint8_t *)"jump", 4, NULL));
    step(&stage);

    SightlineClientInput input;
    char bytes[4];
    SightlineBuffer bodies = BUFFER(bytes);
    size_t count;
    GIVES(SHORT_BUFFER, sightline_server_take_inputs(stage.server, NULL, sizeof input, 0, &count, &bodies));
    OK(sightline_server_take_inputs(stage.server, &input, sizeof input, 1, &count, &bodies));
    CHECK(count == 1 && input.number == 1 && memcmp(bytes, "jump", 4) == 0);
    OK(sightline_server_take_inputs(stage.server, &input, sizeof input, 1, &count, &bodies));
    CHECK(count == 0);
    close_stage(&stage);
}

static void bad_text_and_bad_settings_are_named(void) {
    SightlineServer *server = NULL;
    GIVES(INVALID_UTF8, sightline_server_new("# caf\xe9", &server));
    SAYS("`settings` is not UTF-8");
    GIVES(BAD_CONFIG, sightline_server_new("[interest]\nradious = 5", &server));
    SAYS("radious");
    GIVES(BAD_CONFIG, sightline_server_new("[interest]\nradius = -5", &server));
    SAYS("interest.radius");
    CHECK(server == NULL);
}

static void a_senseless_number_is_refused(void) {
    Stage stage = open_stage(NULL);
    SightlineAudience no_such_kind = {.kind = 99}, forgotten_kind = {.mask = 1};
    SightlinePose pose = {0};

    GIVES(BAD_ARGUMENT, sightline_viewer_emit(stage.server, stage.viewer, 0, 2, NULL, 0));
    SAYS("`channel` is 2");
    GIVES(BAD_ARGUMENT, sightline_world_set_audience(stage.server, stage.hero, &no_such_kind));
    GIVES(BAD_ARGUMENT, sightline_world_set_audience(stage.server, stage.hero, &forgotten_kind));
    GIVES(BAD_ARGUMENT, sightline_world_set_poses(stage.server, &stage.hero, &pose, SIZE_MAX, NULL));
    GIVES(BAD_ARGUMENT, sightline_server_tick(stage.server, NAN));
    GIVES(BAD_ARGUMENT, sightline_client_update(stage.client, -1));
    GIVES(BAD_ARGUMENT, sightline_client_pose_at(stage.client, 1, INFINITY, &pose));
    GIVES(OUTSIDE_HISTORY, sightline_server_rewind(stage.server, stage.viewer, stage.hero, -1e300, &pose));
    OK(sightline_client_pose_at(stage.client, 1, -1e300, &pose));
    OK(sightline_client_pose_at(stage.client, 1, 1e300, &pose));
    stage.now = 1e19;
    step(&stage);
    close_stage(&stage);
}

static void a_bad_item_does_not_cost_the_rest_of_its_batch(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity entities[] = {stage.hero, {0}, spawn_at(stage.server, 0, 2)};
    SightlinePose poses[] = {{.position.x = NAN}, {.position.x = 1}, {.position.x = 2}}, read;
    SightlineStatus statuses[3];

    GIVES(BAD_ARGUMENT, sightline_world_set_poses(stage.server, entities, poses, 3, NULL));
    SAYS("item 0: position");
    OK(sightline_world_poses(stage.server, &entities[2], &read, 1, NULL));
    CHECK(read.position.x == 2);

    OK(sightline_world_set_poses(stage.server, entities, poses, 3, statuses));
    CHECK(statuses[0] == SIGHTLINE_STATUS_BAD_ARGUMENT && statuses[1] == SIGHTLINE_STATUS_STALE_ENTITY);
    CHECK(statuses[2] == SIGHTLINE_STATUS_OK);
    close_stage(&stage);
}

static void a_payload_that_is_garbage_or_outside_its_bytes_is_refused(void) {
    Stage stage = open_stage(NULL);
    const uint8_t garbage[] = {0xff, 0xff};
    SightlinePayload payloads[] = {
        {stage.viewer, {0, 2}, SIGHTLINE_CHANNEL_RELIABLE},
        {stage.viewer, {1, 2}, SIGHTLINE_CHANNEL_RELIABLE},
        {stage.viewer, {SIZE_MAX, 2}, SIGHTLINE_CHANNEL_RELIABLE},
    };
    SightlineStatus statuses[3];

    OK(sightline_server_receive(stage.server, payloads, sizeof *payloads, 3, garbage, 2, statuses));
    CHECK(statuses[0] == SIGHTLINE_STATUS_BAD_PAYLOAD && statuses[1] == SIGHTLINE_STATUS_BAD_ARGUMENT);
    CHECK(statuses[2] == SIGHTLINE_STATUS_BAD_ARGUMENT);
    GIVES(BAD_PAYLOAD, sightline_client_receive(stage.client, 1, SIGHTLINE_CHANNEL_UNRELIABLE, garbage, 2));
    close_stage(&stage);
}

void test_bad_input(void) {
    RUN(a_null_pointer_is_named_and_nothing_is_done);
    RUN(an_empty_array_may_be_null);
    RUN(a_freed_invented_or_mistaken_handle_is_refused);
    RUN(a_stale_entity_or_viewer_never_reaches_its_successor);
    RUN(a_short_buffer_is_told_its_size_and_loses_nothing);
    RUN(an_input_outlasts_a_short_buffer_and_comes_once);
    RUN(bad_text_and_bad_settings_are_named);
    RUN(a_senseless_number_is_refused);
    RUN(a_bad_item_does_not_cost_the_rest_of_its_batch);
    RUN(a_payload_that_is_garbage_or_outside_its_bytes_is_refused);
}
