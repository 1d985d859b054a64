// Programs that were built against an older or a newer header.

#include "stage.h"

static void an_older_struct_is_neither_read_nor_written_past_its_size(void) {
    Stage stage = open_stage(NULL);
    SightlineSpawn spawn = {.size = offsetof(SightlineSpawn, party), .net_id = 5, .party = 99};
    SightlineEntityInfo info = {.size = offsetof(SightlineEntityInfo, guild), .guild = 77};
    SightlineEntity entity;

    OK(sightline_world_spawn(stage.server, &spawn, NULL, 0, &entity));
    OK(sightline_world_entity(stage.server, entity, &info));
    CHECK(info.net_id == 5 && info.party == 0 && info.guild == 77);
    CHECK(info.size == offsetof(SightlineEntityInfo, guild));
    close_stage(&stage);
}

// What version 2 added begins where each struct of version 1 ended, padding included.
static void no_field_has_grown_into_an_older_structs_padding(void) {
    if (sizeof(void *) != 8) return;
    CHECK(offsetof(SightlineSpawn, look) == 120 && offsetof(SightlineEntityInfo, crowd_radius) == 192);
    CHECK(offsetof(SightlineTickStats, crowd_bytes) == 96 && offsetof(SightlineViewerInfo, crowd_period) == 72);
    CHECK(offsetof(SightlineExplanation, crowd_radius) == 96);
    CHECK(offsetof(SightlineConnectionInfo, transport) == 32 && offsetof(SightlineConnectionOptions, retry_time) == 48);
    CHECK(offsetof(SightlineListenerOptions, openid_issuer) == 56);
}

static void a_newer_field_reads_as_zero_and_is_refused_if_set(void) {
    Stage stage = open_stage(NULL);
    struct { SightlineSpawn known; uint64_t newer; } spawn = {{.size = sizeof spawn}, 0};
    struct { SightlineTickStats known; uint64_t newer; } stats = {{.size = sizeof stats}, 77};
    SightlineEntity entity;

    OK(sightline_world_spawn(stage.server, &spawn.known, NULL, 0, &entity));
    spawn.newer = 1;
    GIVES(UNSUPPORTED, sightline_world_spawn(stage.server, &spawn.known, NULL, 0, &entity));
    OK(sightline_server_stats(stage.server, &stats.known));
    CHECK(stats.known.entities == 2 && stats.newer == 0);
    close_stage(&stage);
}

static void an_array_is_filled_at_the_callers_stride(void) {
    Stage stage = open_stage(NULL);
    spawn_at(stage.server, 1, 2);
    step(&stage);
    struct { uint64_t net_id; SightlinePose pose; } older[3] = {[2].net_id = 77};
    struct { SightlineReplica known; uint64_t newer; } newer[2] = {{.newer = 77}, {.newer = 77}};
    size_t count;

    OK(sightline_client_replicas(stage.client, (SightlineReplica *)older, sizeof *older, 3, &count));
    CHECK(older[0].net_id == 1 && older[1].net_id == 2 && older[2].net_id == 77);
    OK(sightline_client_replicas(stage.client, &newer->known, sizeof *newer, 2, &count));
    CHECK(newer[1].known.net_id == 2 && newer[0].newer == 0 && newer[1].newer == 0);
    close_stage(&stage);
}

static void a_size_that_no_version_has_is_refused(void) {
    Stage stage = open_stage(NULL);
    SightlineSpawn unset = {0};
    SightlineSpawn of_a_pointer = {.size = sizeof &of_a_pointer, .audience.kind = SIGHTLINE_AUDIENCE_KIND_OWNER};
    SightlineTickStats ragged = {.size = 13};
    SightlineEntity entity;
    SightlineReplica replica;
    size_t count;

    GIVES(BAD_ARGUMENT, sightline_world_spawn(stage.server, &unset, NULL, 0, &entity));
    SAYS("the size of `spawn` is given as 0");
    GIVES(BAD_ARGUMENT, sightline_world_spawn(stage.server, &of_a_pointer, NULL, 0, &entity));
    GIVES(BAD_ARGUMENT, sightline_server_stats(stage.server, &ragged));
    GIVES(BAD_ARGUMENT, sightline_client_replicas(stage.client, &replica, 0, 1, &count));
    GIVES(BAD_ARGUMENT, sightline_client_replicas(stage.client, &replica, sizeof &replica, 1, &count));
    close_stage(&stage);
}

void test_growth(void) {
    RUN(an_older_struct_is_neither_read_nor_written_past_its_size);
    RUN(no_field_has_grown_into_an_older_structs_padding);
    RUN(a_newer_field_reads_as_zero_and_is_refused_if_set);
    RUN(an_array_is_filled_at_the_callers_stride);
    RUN(a_size_that_no_version_has_is_refused);
}
