// Following another viewer, and clips.

#include "stage.h"

enum { SCOUT = 7, GOLD = 2, CLIP_ROOM = 4096 };

static SightlineClientInfo info_of(SightlineClient *client) {
    SightlineClientInfo info = {.size = sizeof info};
    OK(sightline_client_info(client, &info));
    return info;
}

static bool has_gold(SightlineClient *client) {
    SightlineAttributeEntry gold;
    return sightline_client_attribute(client, SCOUT, GOLD, &gold) == SIGHTLINE_STATUS_OK;
}

// A player with a purse, far from the hero.
static SightlineViewer add_scout(Stage *stage) {
    SightlineSpawn spawn = {.size = sizeof spawn, .pose.position.x = 1000, .net_id = SCOUT};
    SightlineAttributeEntry gold = {.id = GOLD, .value = 12, .audience.kind = SIGHTLINE_AUDIENCE_KIND_OWNER};
    SightlineEntity pawn;
    SightlineViewer viewer;
    OK(sightline_world_spawn(stage->server, &spawn, &gold, 1, &pawn));
    OK(sightline_server_add_viewer(stage->server, pawn, &viewer));
    return viewer;
}

static void steps(Stage *stage, int count) {
    while (count--) step(stage);
}

static void a_follower_gets_private_values_only_if_the_game_says_so(void) {
    Stage stage = open_stage(NULL);
    SightlineViewer scout = add_scout(&stage), followed;
    for (int with_private = 0; with_private < 2; with_private++) {
        OK(sightline_viewer_follow(stage.server, stage.viewer, scout, with_private));
        steps(&stage, 5);
        CHECK(info_of(stage.client).followed == SCOUT && has_gold(stage.client) == with_private);
    }
    OK(sightline_viewer_followed(stage.server, stage.viewer, &followed));
    CHECK(followed.bits == scout.bits);
    OK(sightline_viewer_follow(stage.server, stage.viewer, (SightlineViewer){0}, false));
    steps(&stage, 5);
    CHECK(info_of(stage.client).followed == 0 && info_of(stage.client).pawn == 1);
    close_stage(&stage);
}

static void a_second_client_plays_a_clip(void) {
    Stage stage = open_stage(NULL);
    SightlineViewer scout = add_scout(&stage);
    GIVES(NOT_FOUND, sightline_viewer_send_clip(stage.server, stage.viewer, scout, 1));
    OK(sightline_viewer_record(stage.server, scout, 1, false));
    steps(&stage, 60);
    uint8_t cut[CLIP_ROOM], bytes[CLIP_ROOM];
    SightlineBuffer clip = BUFFER(cut), bodies = BUFFER(bytes);
    OK(sightline_viewer_cut_clip(stage.server, scout, 0.5, &clip));
    OK(sightline_viewer_forward_clip(stage.server, stage.viewer, cut, clip.length));
    OK(sightline_viewer_send_clip(stage.server, stage.viewer, scout, 1));
    steps(&stage, 5);

    SightlineChange changes[2];
    size_t count;
    OK(sightline_client_take_changes(stage.client, changes, sizeof *changes, 2, &count, &bodies));
    CHECK(count == 2 && changes[1].kind == SIGHTLINE_CHANGE_KIND_CLIP && changes[0].body.length == clip.length);
    SightlineClient *kill_cam;
    GIVES(BAD_PAYLOAD, sightline_client_playing(cut, 5, &kill_cam));
    OK(sightline_client_playing(bytes + changes[1].body.offset, changes[1].body.length, &kill_cam));
    OK(sightline_client_update(kill_cam, 100));
    OK(sightline_client_update(kill_cam, 100.25));
    CHECK(info_of(kill_cam).followed == SCOUT && !has_gold(kill_cam) && !has_replica(&stage, SCOUT));
    CHECK(fabs(info_of(kill_cam).clip_time_left - 0.75) < 1e-6);
    OK(sightline_free(kill_cam));
    close_stage(&stage);
}

void test_spectating(void) {
    RUN(a_follower_gets_private_values_only_if_the_game_says_so);
    RUN(a_second_client_plays_a_clip);
}
