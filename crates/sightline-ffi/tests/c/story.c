// What a game does on any day.

#include "stage.h"

enum { ORC = 7 };

static void an_orc_spawns_moves_is_hit_is_explained_and_leaves(void) {
    Stage stage = open_stage(NULL);

    SightlineEntity orc = spawn_at(stage.server, 10, ORC);
    step(&stage);
    SightlineChange change = only_change(&stage);
    CHECK(change.kind == SIGHTLINE_CHANGE_KIND_ENTERED && change.net_id == ORC);
    SightlineAttributeEntry health;
    OK(sightline_client_attribute(stage.client, ORC, HEALTH, &health));
    CHECK(health.value == 80);

    SightlinePose pose = {.position = {3, 0, 4}};
    OK(sightline_rotation_from_angles(1.5f, 0, &pose.rotation));
    OK(sightline_world_set_poses(stage.server, &orc, &pose, 1, NULL));
    for (int i = 0; i < 30; i++) step(&stage);
    SightlineReplica replicas[2];
    size_t count;
    OK(sightline_client_replicas(stage.client, replicas, sizeof *replicas, 2, &count));
    SightlinePose drawn = replicas[replicas[0].net_id == ORC ? 0 : 1].pose;
    float yaw, pitch;
    OK(sightline_rotation_to_angles(&drawn.rotation, &yaw, &pitch));
    CHECK(count == 2 && drawn.position.x == 3 && drawn.position.z == 4 && fabs(yaw - 1.5) < 0.03);

    SightlineAttributeWrite wound = {orc, HEALTH, 55};
    OK(sightline_world_set_attributes(stage.server, &wound, 1, NULL));
    step(&stage);
    change = only_change(&stage);
    CHECK(change.kind == SIGHTLINE_CHANGE_KIND_ATTRIBUTE && change.attribute_id == HEALTH && change.value == 55);

    SightlineAbilityEvent hit = {
        .kind = SIGHTLINE_ABILITY_KIND_HIT, .caster = 1, .ability_id = 42, .victim = ORC, .point = {3, 1, 4}};
    OK(sightline_world_emit_ability(stage.server, &hit));
    step(&stage);
    change = only_change(&stage);
    CHECK(change.kind == SIGHTLINE_CHANGE_KIND_ABILITY && change.ability.kind == SIGHTLINE_ABILITY_KIND_HIT);
    CHECK(change.ability.caster == 1 && change.ability.ability_id == 42 && change.ability.point.y == 1);
    CHECK(change.ability.has_victim && change.ability.victim == ORC);

    SightlineExplanation why = {.size = sizeof why};
    char text[512];
    SightlineBuffer sentence = BUFFER(text);
    OK(sightline_server_explain(stage.server, stage.viewer, orc, &why, &sentence));
    CHECK(why.tier == SIGHTLINE_TIER_NEAR && why.reason == SIGHTLINE_REASON_IN_RANGE);
    CHECK(why.distance == 5 && why.range == 120 && why.budget == 200 && why.interval == 1);
    CHECK(strstr(text, "5 m away") != NULL && sentence.length == strlen(text) + 1);

    OK(sightline_world_despawn(stage.server, orc));
    step(&stage);
    change = only_change(&stage);
    CHECK(change.kind == SIGHTLINE_CHANGE_KIND_LEFT && change.net_id == ORC && change.despawned);
    CHECK(!has_replica(&stage, ORC));
    close_stage(&stage);
}

static void a_game_with_its_own_netcode_reads_decisions_and_gets_no_payloads(void) {
    SightlineServer *server;
    SightlineViewer viewer;
    OK(sightline_server_new("payloads = false\n[interest]\nradius = 50", &server));
    SightlineEntity hero = spawn_at(server, 0, 1), orc = spawn_at(server, 40, ORC);
    spawn_at(server, 60, 8);
    OK(sightline_server_add_viewer(server, hero, &viewer));
    OK(sightline_server_tick(server, 0));

    SightlineViewChange changes[ROOM];
    SightlineBuffer no_bodies = {0};
    size_t count;
    OK(sightline_server_view_changes(server, changes, sizeof *changes, ROOM, &count));
    CHECK(count == 2 && changes[1].entered && changes[1].net_id == ORC && changes[1].viewer.bits == viewer.bits);
    OK(sightline_server_payloads(server, NULL, sizeof(SightlinePayload), 0, &count, &no_bodies));
    CHECK(count == 0);

    OK(sightline_world_despawn(server, orc));
    OK(sightline_server_tick(server, 0.1));
    OK(sightline_server_view_changes(server, changes, sizeof *changes, ROOM, &count));
    CHECK(count == 1 && !changes[0].entered && changes[0].despawned && changes[0].net_id == ORC);
    OK(sightline_free(server));
}

void test_story(void) {
    RUN(an_orc_spawns_moves_is_hit_is_explained_and_leaves);
    RUN(a_game_with_its_own_netcode_reads_decisions_and_gets_no_payloads);
}
