// Everyone past the budget, as figures.

#include "stage.h"

enum { ORCS = 40, FIRST = 100 };

static const char *const SETTINGS = "[crowd]\nradius = 700\n[classes.orc]\ncrowd_radius = 500";

static void settle(Stage *stage) {
    for (int i = 0; i < 60; i++) step(stage);
}

// They stand in a row, out of range. Each one's look is its number.
static Stage open_field(SightlineEntity orcs[ORCS]) {
    Stage stage = open_stage(SETTINGS);
    for (int i = 0; i < ORCS; i++) {
        SightlineSpawn spawn = {.size = sizeof spawn, .pose.position = {200 + i, 2, -i}, .net_id = FIRST + i, .look = i};
        OK(sightline_world_class(stage.server, "orc", &spawn.class_id));
        OK(sightline_rotation_from_angles(1.5f, 0, &spawn.pose.rotation));
        OK(sightline_world_spawn(stage.server, &spawn, NULL, 0, &orcs[i]));
    }
    settle(&stage);
    return stage;
}

static size_t count_figures(Stage *stage) {
    size_t count;
    OK(sightline_client_draw_figures(stage->client, NULL, NULL, NULL, NULL, NULL, NULL, ORCS, &count));
    return count;
}

static SightlineExplanation explain(Stage *stage, SightlineEntity entity) {
    SightlineExplanation why = {.size = sizeof why};
    OK(sightline_server_explain(stage->server, stage->viewer, entity, &why, NULL));
    return why;
}

static void the_crowd_is_drawn_into_the_callers_arrays(void) {
    SightlineEntity orcs[ORCS];
    Stage stage = open_field(orcs);
    SightlinePosition origin = {200, 1, 0};
    uint64_t net_ids[ORCS], seen = 0;
    uint8_t classes[ORCS];
    SightlineVector positions[ORCS];
    float yaws[ORCS];
    uint16_t looks[ORCS];
    size_t count;

    OK(sightline_client_draw_figures(stage.client, &origin, net_ids, classes, positions, yaws, looks, ORCS, &count));
    CHECK(count == ORCS);
    for (size_t i = 0; i < count; i++) {
        int orc = (int)(net_ids[i] - FIRST);
        SightlineVector at = positions[i];
        CHECK(looks[i] == orc && classes[i] == 1 && fabs(yaws[i] - 1.5) < 0.4);
        CHECK(fabs(at.x - orc) < 0.5 && fabs(at.y - 1) < 0.5 && fabs(at.z + orc) < 0.5);
        seen |= UINT64_C(1) << orc;
    }
    CHECK(seen + 1 == UINT64_C(1) << ORCS);
    close_stage(&stage);
}

static void a_figure_is_found_by_its_net_id_until_it_is_a_replica(void) {
    SightlineEntity orcs[ORCS];
    Stage stage = open_field(orcs);
    SightlineFigureInfo figure = {.size = sizeof figure};

    OK(sightline_client_figure(stage.client, FIRST + 5, &figure));
    CHECK(figure.look == 5 && figure.class_id == 1 && figure.render_time >= figure.latest_tick);
    CHECK(fabs(figure.pose.position.x - 205) < 0.5 && fabs(figure.latest_pose.position.z + 5) < 0.5);

    OK(sightline_world_teleport(stage.server, orcs[5], &(SightlinePose){.position.x = 10}));
    settle(&stage);
    GIVES(NOT_FOUND, sightline_client_figure(stage.client, FIRST + 5, &figure));
    SAYS("no figure has net id 105");
    CHECK(has_replica(&stage, FIRST + 5) && count_figures(&stage) == ORCS - 1);
    close_stage(&stage);
}

static void looks_are_set_in_a_batch_that_a_stale_entity_does_not_stop(void) {
    SightlineEntity orcs[ORCS];
    Stage stage = open_field(orcs);
    SightlineStatus statuses[3];
    SightlineEntityInfo info = {.size = sizeof info};
    SightlineFigureInfo figure = {.size = sizeof figure};

    OK(sightline_world_despawn(stage.server, orcs[1]));
    OK(sightline_world_set_looks(stage.server, orcs, (uint16_t[]){7, 8, UINT16_MAX}, 3, statuses));
    CHECK(!statuses[0] && statuses[1] == SIGHTLINE_STATUS_STALE_ENTITY && !statuses[2]);
    OK(sightline_world_entity(stage.server, orcs[0], &info));
    CHECK(info.look == 7 && info.crowd_radius == 500);
    settle(&stage);
    OK(sightline_client_figure(stage.client, FIRST + 2, &figure));
    CHECK(figure.look == UINT16_MAX);
    close_stage(&stage);
}

static void the_server_lists_measures_and_explains_the_crowd(void) {
    SightlineEntity orcs[ORCS], listed[ORCS];
    Stage stage = open_field(orcs);
    SightlineEntity hermit = spawn_at(stage.server, 9000, 9);
    SightlineTickStats stats = {.size = sizeof stats};
    SightlineViewerInfo viewer = {.size = sizeof viewer};
    uint64_t crowd_bytes = 0;
    size_t count;
    for (int i = 0; i < 90; i++) {
        OK(sightline_world_set_poses(stage.server, orcs, &(SightlinePose){.position = {200, 2, 0.1 * i}}, 1, NULL));
        step(&stage);
        OK(sightline_server_stats(stage.server, &stats));
        CHECK(stats.crowd_bytes <= stats.reliable_bytes + stats.unreliable_bytes);
        crowd_bytes += stats.crowd_bytes;
    }

    OK(sightline_viewer_figures(stage.server, stage.viewer, listed, ORCS, &count));
    OK(sightline_viewer_info(stage.server, stage.viewer, &viewer));
    CHECK(count == ORCS && crowd_bytes > 0 && viewer.crowd_period > 0 && viewer.crowd_period < 2);
    SightlineExplanation why = explain(&stage, listed[0]);
    CHECK(why.tier == SIGHTLINE_TIER_CROWD && why.figure == SIGHTLINE_FIGURE_STATUS_SHOWN);
    CHECK(why.crowd_radius == 500 && why.crowd_rate > 0);
    why = explain(&stage, hermit);
    CHECK(why.tier == SIGHTLINE_TIER_UNSEEN && why.figure == SIGHTLINE_FIGURE_STATUS_TOO_FAR && why.crowd_radius == 700);
    CHECK(explain(&stage, stage.hero).figure == SIGHTLINE_FIGURE_STATUS_NOT_APPLICABLE);
    close_stage(&stage);
}

static bool allows_all(void *context, const SightlineSight *sight) {
    (void)context, (void)sight;
    return true;
}

static bool is_below(void *limit, uint64_t net_id) {
    return net_id < *(uint64_t *)limit;
}

static void under_an_authorizer_only_the_public_are_figures(void) {
    SightlineEntity orcs[ORCS];
    Stage stage = open_field(orcs);
    uint64_t limit = FIRST + 10;

    OK(sightline_server_set_authorizer(stage.server, allows_all, NULL, NULL));
    settle(&stage);
    CHECK(count_figures(&stage) == 0);
    OK(sightline_server_set_authorizer(stage.server, allows_all, is_below, &limit));
    settle(&stage);
    CHECK(count_figures(&stage) == 10 && explain(&stage, orcs[10]).figure == SIGHTLINE_FIGURE_STATUS_NOT_SHARED);
    limit = FIRST + 4;
    OK(sightline_server_revalidate(stage.server));
    settle(&stage);
    CHECK(count_figures(&stage) == 4);
    close_stage(&stage);
}

static void a_short_array_a_wide_look_and_a_senseless_origin_or_radius_are_refused(void) {
    SightlineEntity orcs[ORCS];
    Stage stage = open_field(orcs);
    SightlineSpawn spawn = {.size = sizeof spawn, .look = 65536};
    SightlinePosition nowhere = {0, NAN, 0};
    SightlineServer *server;
    uint64_t net_ids[3] = {0};
    size_t count;

    GIVES(SHORT_BUFFER, sightline_client_draw_figures(stage.client, NULL, net_ids, NULL, NULL, NULL, NULL, 2, &count));
    CHECK(count == ORCS && net_ids[1] >= FIRST && net_ids[2] == 0);
    GIVES(NULL_POINTER, sightline_client_draw_figures(stage.client, NULL, net_ids, NULL, NULL, NULL, NULL, 2, NULL));
    GIVES(BAD_ARGUMENT, sightline_client_draw_figures(stage.client, &nowhere, NULL, NULL, NULL, NULL, NULL, 0, &count));
    SAYS("`origin` is [0.0, NaN, 0.0]");
    GIVES(NULL_POINTER, sightline_world_set_looks(stage.server, orcs, NULL, 1, NULL));
    GIVES(BAD_ARGUMENT, sightline_world_spawn(stage.server, &spawn, NULL, 0, orcs));
    SAYS("the look is 65536");
    GIVES(BAD_CONFIG, sightline_server_new("[crowd]\nradius = -1", &server));
    SAYS("crowd.radius");
    close_stage(&stage);
}

void test_crowd(void) {
    RUN(the_crowd_is_drawn_into_the_callers_arrays);
    RUN(a_figure_is_found_by_its_net_id_until_it_is_a_replica);
    RUN(looks_are_set_in_a_batch_that_a_stale_entity_does_not_stop);
    RUN(the_server_lists_measures_and_explains_the_crowd);
    RUN(under_an_authorizer_only_the_public_are_figures);
    RUN(a_short_array_a_wide_look_and_a_senseless_origin_or_radius_are_refused);
}
