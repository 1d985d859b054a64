// Calls that meet: from two threads, or from inside the authorizer.

#include <pthread.h>

#include "stage.h"

enum { SPAWNS = 500 };

static void *spawn_many(void *server) {
    for (int i = 0; i < SPAWNS; i++) spawn_at(server, i, 0);
    return NULL;
}

static void two_threads_on_one_handle_take_turns(void) {
    Stage stage = open_stage(NULL);
    SightlineTickStats stats = {.size = sizeof stats};
    pthread_t other;

    CHECK(pthread_create(&other, NULL, spawn_many, stage.server) == 0);
    spawn_many(stage.server);
    CHECK(pthread_join(other, NULL) == 0);
    OK(sightline_server_stats(stage.server, &stats));
    CHECK(stats.entities == 1 + 2 * SPAWNS);
    close_stage(&stage);
}

static void *tick_until_freed(void *server) {
    SightlineStatus status = SIGHTLINE_STATUS_OK;
    for (int tick = 0; status == SIGHTLINE_STATUS_OK; tick++) {
        status = sightline_server_tick(server, tick);
        sched_yield();
    }
    GIVES(STALE_HANDLE, status);
    SAYS("the server has been freed");
    return NULL;
}

static void a_handle_may_be_freed_while_another_thread_uses_it(void) {
    Stage stage = open_stage(NULL);
    pthread_t other;
    GIVES(NULL_POINTER, sightline_client_new(NULL));

    CHECK(pthread_create(&other, NULL, tick_until_freed, stage.server) == 0);
    spawn_many(stage.server);
    close_stage(&stage);
    CHECK(pthread_join(other, NULL) == 0);
    SAYS("`client` is null");
}

static bool hides_the_west(void *context, const SightlineSight *sight) {
    Stage *stage = context;
    SightlinePose pose;
    CHECK(sight->viewer.bits == stage->viewer.bits && sight->pawn.bits == stage->hero.bits);
    GIVES(BUSY, sightline_world_despawn(stage->server, sight->entity));
    GIVES(BUSY, sightline_server_tick(stage->server, 0));
    GIVES(BUSY, sightline_free(stage->server));
    OK(sightline_world_poses(stage->server, &sight->entity, &pose, 1, NULL));
    return pose.position.x >= 0;
}

static void an_authorizer_may_read_the_world_but_not_write_to_it(void) {
    Stage stage = open_stage(NULL);
    SightlineEntity west = spawn_at(stage.server, -5, 2);
    spawn_at(stage.server, 5, 3);
    step(&stage);
    CHECK(has_replica(&stage, 2));

    OK(sightline_server_set_authorizer(stage.server, hides_the_west, NULL, &stage));
    step(&stage);
    CHECK(!has_replica(&stage, 2) && has_replica(&stage, 3));
    SightlineExplanation why = {.size = sizeof why};
    OK(sightline_server_explain(stage.server, stage.viewer, west, &why, NULL));
    CHECK(why.reason == SIGHTLINE_REASON_DENIED_BY_CALLBACK);

    OK(sightline_server_set_authorizer(stage.server, NULL, NULL, NULL));
    for (int i = 0; i < 10; i++) step(&stage);
    CHECK(has_replica(&stage, 2));
    close_stage(&stage);
}

void test_threads(void) {
    RUN(two_threads_on_one_handle_take_turns);
    RUN(a_handle_may_be_freed_while_another_thread_uses_it);
    RUN(an_authorizer_may_read_the_world_but_not_write_to_it);
}
