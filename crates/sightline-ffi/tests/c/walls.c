// Walls, teams and barriers.

#include "stage.h"

enum { ORC = 7 };

static const SightlinePosition CORNERS[] = {{10, -2, -30}, {10, -2, 30}, {10, 8, 30}, {10, 8, -30}};
static const uint32_t INDICES[] = {0, 1, 2, 0, 2, 3};

static void a_wall_covers_an_enemy_and_not_an_ally(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity orc = spawn_at(stage.server, 20, ORC);
    step(&stage);
    CHECK(only_change(&stage).kind == SIGHTLINE_CHANGE_KIND_ENTERED);
    SightlineWalls *walls;
    OK(sightline_walls_new(CORNERS, 4, INDICES, 6, &(SightlineWallPart){"rampart", 2}, 1, &walls));
    OK(sightline_world_set_walls(stage.server, NULL, walls));
    OK(sightline_free(walls));
    step(&stage);
    CHECK(only_change(&stage).kind == SIGHTLINE_CHANGE_KIND_COVERED);
    SightlineReplicaInfo info = {.size = sizeof info};
    OK(sightline_client_replica(stage.client, ORC, &info));
    CHECK(info.is_covered && info.latest_pose.position.x == 20);

    SightlineExplanation why = {.size = sizeof why};
    uint8_t words[400] = {0};
    OK(sightline_server_explain(stage.server, stage.viewer, orc, &why, &BUFFER(words)));
    CHECK(why.reason == SIGHTLINE_REASON_COVERED && strstr((char *)words, "rampart") != NULL);

    OK(sightline_world_set_team(stage.server, orc, 1));
    OK(sightline_world_set_team(stage.server, stage.hero, 1));
    step(&stage);
    CHECK(only_change(&stage).kind == SIGHTLINE_CHANGE_KIND_UNCOVERED);
    close_stage(&stage);
}

static void a_bad_level_is_refused(void) {
    SightlineWalls *walls;
    GIVES(BAD_ARGUMENT, sightline_walls_new(CORNERS, 3, INDICES, 6, NULL, 0, &walls));
    SAYS("vertex 3");
    GIVES(BAD_ARGUMENT, sightline_walls_new(CORNERS, 4, INDICES, 5, NULL, 0, &walls));
    GIVES(BAD_ARGUMENT, sightline_walls_new(CORNERS, 4, INDICES, 6, &(SightlineWallPart){"rampart", 3}, 1, &walls));
    GIVES(OVER_LIMIT, sightline_walls_new(CORNERS, 4, INDICES, 1 << 30, NULL, 0, &walls));
}

void test_walls(void) {
    RUN(a_wall_covers_an_enemy_and_not_an_ally);
    RUN(a_bad_level_is_refused);
}
