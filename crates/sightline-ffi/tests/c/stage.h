// A server with one player, joined to its client by a perfect link. scripts/test-c runs these tests.

#ifndef STAGE_H
#define STAGE_H

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sightline.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) GIVES(OK, call)
#define GIVES(status, call) CHECK((call) == SIGHTLINE_STATUS_##status)
#define SAYS(words) CHECK(strstr(sightline_last_error(), words) != NULL)
#define RUN(test) (test(), printf("ok %s\n", #test))
#define BUFFER(array) ((SightlineBuffer){(array), sizeof(array), 0})

enum { HEALTH = 1, ROOM = 128 };

typedef struct {
    SightlineServer *server;
    SightlineClient *client;
    SightlineEntity hero;
    SightlineViewer viewer;
    double now;
} Stage;

void check(bool holds, const char *condition, const char *file, int line);

// The hero stands at the origin, and its client has heard of it.
Stage open_stage(const char *settings);
void close_stage(Stage *stage);

// One tick, with payloads delivered both ways.
void step(Stage *stage);

// An entity with 80 health.
SightlineEntity spawn_at(SightlineServer *server, double x, uint64_t net_id);

// The client's next change, which must be its only one.
SightlineChange only_change(Stage *stage);

bool has_replica(Stage *stage, uint64_t net_id);

void test_story(void);
void test_crowd(void);
void test_secrets(void);
void test_spectating(void);
void test_state(void);
void test_walls(void);
void test_bad_input(void);
void test_growth(void);
void test_abilities(void);
void test_spawns(void);
void test_prediction(void);
void test_threads(void);
void test_network(void);

#endif
