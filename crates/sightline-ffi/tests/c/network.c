// The built-in network, on loopback.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "stage.h"

// Every wait is for a condition, and only a failing test waits this many ticks.
enum { PATIENCE = 6000, PLAYER = 77 };

typedef struct {
    Stage stage;
    SightlineListener *listener;
    SightlineConnection *connection;
    char name[65], address[64], hash[65];
} Game;

static void open_server(Game *game, const SightlineListenerOptions *options) {
    SightlineListenerLimits patient = {.size = sizeof patient, .handshake_time = 120, .idle_time = 120};
    OK(sightline_server_new(NULL, &game->stage.server));
    game->stage.hero = spawn_at(game->stage.server, 0, 1);
    OK(sightline_listener_bind(options, &patient, &game->listener));
    OK(sightline_listener_address(game->listener, &BUFFER(game->address)));
    OK(sightline_listener_certificate_hash(game->listener, &BUFFER(game->hash)));
}

// Plays until the connection is in this state, with a pawn if it is joined.
static SightlineConnectionInfo play_until(Game *game, SightlineConnectionState state) {
    Stage *stage = &game->stage;
    SightlineConnectionInfo info = {.size = sizeof info};
    bool wants_pawn = state == SIGHTLINE_CONNECTION_STATE_JOINED;
    for (int tick = 0; info.state != state || has_replica(stage, 1) != wants_pawn; tick++) {
        CHECK(tick < PATIENCE);
        SightlinePlayerEvent events[ROOM];
        char text[1024];
        SightlineBuffer texts = BUFFER(text);
        size_t count;
        OK(sightline_listener_receive(game->listener, stage->server, events, sizeof *events, ROOM, &count, &texts));
        if (count > 0 && events[0].kind == SIGHTLINE_PLAYER_EVENT_KIND_JOINING) {
            strcpy(game->name, text + events[0].name.offset);
            OK(sightline_listener_accept(game->listener, stage->server, events[0].player, stage->hero, &stage->viewer));
        }
        stage->now += 1.0 / 30;
        OK(sightline_listener_tick(game->listener, stage->server, stage->now));

        OK(sightline_connection_receive(game->connection, stage->client, stage->now));
        OK(sightline_connection_send(game->connection, stage->client));
        OK(sightline_connection_info(game->connection, &info, NULL));
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    return info;
}

static void a_player_joins_with_a_token_and_is_kicked_with_a_reason(void) {
    char secret[512], public_key[512], token[1024], message[513];
    SightlineClaims claims = {.size = sizeof claims, .player = PLAYER, .name = "Zo\xc3\xab", .lifetime = 600};
    OK(sightline_token_generate_key(&BUFFER(secret)));
    OK(sightline_token_public_key(secret, &BUFFER(public_key)));

    Game game = {0};
    SightlineListenerOptions listen = {.size = sizeof listen, .token_key_pem = public_key};
    open_server(&game, &listen);
    OK(sightline_token_issue(secret, &claims, &BUFFER(token)));

    SightlineConnectionOptions connect = {
        .size = sizeof connect, .address = game.address, .pinned_hash = game.hash, .token = token};
    OK(sightline_client_new(&game.stage.client));
    OK(sightline_connection_open(&connect, &game.connection));
    CHECK(play_until(&game, SIGHTLINE_CONNECTION_STATE_JOINED).player == PLAYER);
    CHECK(strcmp(game.name, claims.name) == 0);

    GIVES(INVALID_UTF8, sightline_listener_kick(game.listener, game.stage.server, PLAYER, "\xff"));
    GIVES(STALE_HANDLE, sightline_listener_tick(game.listener, (SightlineServer *)game.listener, 0));
    OK(sightline_listener_kick(game.listener, game.stage.server, PLAYER, "bedtime"));
    SightlineConnectionInfo info = play_until(&game, SIGHTLINE_CONNECTION_STATE_CLOSED);
    OK(sightline_connection_info(game.connection, &info, &BUFFER(message)));
    CHECK(info.reason == SIGHTLINE_CLOSE_REASON_KICKED && !info.is_resumable && strcmp(message, "bedtime") == 0);

    OK(sightline_free(game.connection));
    OK(sightline_listener_shutdown(game.listener, "closing"));
    GIVES(STALE_HANDLE, sightline_free(game.listener));
    close_stage(&game.stage);
}

static void the_game_verifies_a_token_that_came_over_a_websocket(void) {
    Game game = {0};
    SightlineListenerOptions listen = {.size = sizeof listen, .verifies_tokens = true, .net_threads = 2};
    open_server(&game, &listen);
    SightlineConnectionOptions connect = {.size = sizeof connect, .address = game.address, .pinned_hash = game.hash,
                                          .token = "ticket", .transport = SIGHTLINE_TRANSPORT_WEB_SOCKET};
    OK(sightline_client_new(&game.stage.client));
    OK(sightline_connection_open(&connect, &game.connection));

    SightlineVerification asked;
    char text[256];
    size_t count = 0;
    for (int tick = 0; count == 0; tick++) {
        CHECK(tick < PATIENCE);
        OK(sightline_connection_receive(game.connection, game.stage.client, 0));
        OK(sightline_connection_send(game.connection, game.stage.client));
        OK(sightline_listener_take_verifications(game.listener, &asked, sizeof asked, 1, &count, &BUFFER(text)));
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    CHECK(strcmp(text + asked.token.offset, "ticket") == 0);
    OK(sightline_listener_admit_token(game.listener, asked.id, PLAYER, "Ada", "steam:9", NULL));
    GIVES(NOT_FOUND, sightline_listener_refuse_token(game.listener, asked.id, "too late"));
    SightlineConnectionInfo info = play_until(&game, SIGHTLINE_CONNECTION_STATE_JOINED);
    CHECK(info.player == PLAYER && info.transport == SIGHTLINE_TRANSPORT_WEB_SOCKET);

    OK(sightline_free(game.connection));
    OK(sightline_free(game.listener));
    close_stage(&game.stage);
}

static void a_listener_admits_anyone_only_when_told_to(void) {
    SightlineListenerOptions options = {.size = sizeof options};
    SightlineListener *listener;
    GIVES(BAD_ARGUMENT, sightline_listener_bind(&options, NULL, &listener));
    SAYS("token key");
    options.token_key_pem = "not a key";
    GIVES(BAD_ARGUMENT, sightline_listener_bind(&options, NULL, &listener));
}

static void a_listener_serves_one_server_and_a_server_has_one_listener(void) {
    Stage one = open_stage(NULL), other = open_stage(NULL);
    SightlineListenerOptions options = {.size = sizeof options, .admit_anyone = true};
    SightlineListener *first, *second;
    OK(sightline_listener_bind(&options, NULL, &first));
    OK(sightline_listener_bind(&options, NULL, &second));

    OK(sightline_listener_tick(first, one.server, 1));
    GIVES(BAD_ARGUMENT, sightline_listener_tick(first, other.server, 1));
    SAYS("serves another server");
    GIVES(BAD_ARGUMENT, sightline_listener_kick(first, other.server, PLAYER, "bedtime"));
    GIVES(IN_USE, sightline_listener_tick(second, one.server, 2));
    GIVES(IN_USE, sightline_server_tick(one.server, 2));
    OK(sightline_free(first));
    OK(sightline_listener_tick(second, one.server, 2));

    close_stage(&one);
    GIVES(STALE_HANDLE, sightline_listener_tick(second, one.server, 3));
    GIVES(BAD_ARGUMENT, sightline_listener_tick(second, other.server, 3));
    OK(sightline_free(second));
    close_stage(&other);
}

static void a_connection_serves_one_client_which_may_have_known_another_server(void) {
    Stage former = open_stage(NULL);
    Game game = {.stage = {.client = former.client, .now = former.now}};
    SightlineListenerOptions listen = {.size = sizeof listen, .admit_anyone = true};
    open_server(&game, &listen);
    SightlineConnectionOptions connect = {
        .size = sizeof connect, .address = game.address, .pinned_hash = game.hash, .name = "Ada"};
    OK(sightline_connection_open(&connect, &game.connection));

    OK(sightline_connection_receive(game.connection, game.stage.client, game.stage.now));
    CHECK(!has_replica(&game.stage, 1));
    play_until(&game, SIGHTLINE_CONNECTION_STATE_JOINED);

    OK(sightline_client_new(&former.client));
    GIVES(BAD_ARGUMENT, sightline_connection_receive(game.connection, former.client, game.stage.now));
    GIVES(BAD_ARGUMENT, sightline_connection_send(game.connection, former.client));
    SAYS("serves another client");
    OK(sightline_free(game.connection));
    OK(sightline_free(game.listener));
    close_stage(&game.stage);
    close_stage(&former);
}

static void join_openly(Game *game) {
    SightlineListenerOptions listen = {.size = sizeof listen, .admit_anyone = true};
    open_server(game, &listen);
    SightlineConnectionOptions connect = {
        .size = sizeof connect, .address = game->address, .pinned_hash = game->hash, .name = "Ada"};
    OK(sightline_client_new(&game->stage.client));
    OK(sightline_connection_open(&connect, &game->connection));
    play_until(game, SIGHTLINE_CONNECTION_STATE_JOINED);
}

static void a_message_arrives_before_the_goodbye_of_a_connection_that_is_freed(void) {
    Game game = {0};
    join_openly(&game);
    OK(sightline_client_send_message(game.stage.client, (const uint8_t *)"bye", 4));
    OK(sightline_free(game.connection));

    char text[1024];
    size_t messages = 0;
    for (int tick = 0; messages == 0; tick++) {
        SightlinePlayerEvent event;
        SightlineClientMessage message;
        SightlineBuffer texts = BUFFER(text);
        size_t events;
        OK(sightline_listener_receive(game.listener, game.stage.server, &event, sizeof event, 1, &events, &texts));
        CHECK(tick < PATIENCE && events == 0);
        OK(sightline_server_take_messages(game.stage.server, &message, sizeof message, 1, &messages, &BUFFER(text)));
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    CHECK(strcmp(text, "bye") == 0);
    OK(sightline_free(game.listener));
    close_stage(&game.stage);
}

static void an_event_arrives_before_a_shutdown_in_the_same_tick(void) {
    Game game = {0};
    join_openly(&game);
    Stage *stage = &game.stage;
    OK(sightline_viewer_emit(stage->server, stage->viewer, 100, SIGHTLINE_CHANNEL_RELIABLE, (const uint8_t *)"end", 3));
    OK(sightline_listener_shutdown(game.listener, "closing"));
    OK(sightline_connection_receive(game.connection, stage->client, stage->now));

    SightlineChange changes[ROOM];
    char bodies[1024];
    size_t count, events = 0;
    OK(sightline_client_take_changes(stage->client, changes, sizeof *changes, ROOM, &count, &BUFFER(bodies)));
    while (count > 0) events += changes[--count].kind == SIGHTLINE_CHANGE_KIND_EVENT;
    CHECK(events == 1);
    OK(sightline_free(game.connection));
    close_stage(stage);
}

static void a_warning_says_why_the_keys_are_missing_and_outlasts_a_short_buffer(void) {
    // It speaks TLS, so it gives a plain request no keys.
    Game service = {0}, game = {0};
    open_server(&service, &(SightlineListenerOptions){.size = sizeof(SightlineListenerOptions), .admit_anyone = true});
    char issuer[80], small[4], text[1024] = "";
    snprintf(issuer, sizeof issuer, "http://%s", service.address);
    SightlineListenerOptions listen = {
        .size = sizeof listen, .openid_issuer = issuer, .token_audience = "game", .player_secret = "0123456789abcdef"};
    open_server(&game, &listen);
    for (int tick = 0; strstr(text, issuer) == NULL; tick++) {
        CHECK(tick < PATIENCE);
        if (sightline_take_warning(&BUFFER(small)) == SIGHTLINE_STATUS_SHORT_BUFFER) {
            OK(sightline_take_warning(&BUFFER(text)));
            CHECK(text[0] != 0);
        }
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    CHECK(strstr(text, "identity service's keys") != NULL);
    OK(sightline_free(game.listener));
    OK(sightline_free(service.listener));
    OK(sightline_free(game.stage.server));
    OK(sightline_free(service.stage.server));
}

static void setting_up_android_needs_a_virtual_machine(void) {
    GIVES(NULL_POINTER, sightline_android_init(NULL, NULL));
    SAYS("java_vm");
}

void test_network(void) {
    RUN(setting_up_android_needs_a_virtual_machine);
    RUN(a_warning_says_why_the_keys_are_missing_and_outlasts_a_short_buffer);
    RUN(a_message_arrives_before_the_goodbye_of_a_connection_that_is_freed);
    RUN(an_event_arrives_before_a_shutdown_in_the_same_tick);
    RUN(a_player_joins_with_a_token_and_is_kicked_with_a_reason);
    RUN(the_game_verifies_a_token_that_came_over_a_websocket);
    RUN(a_listener_admits_anyone_only_when_told_to);
    RUN(a_listener_serves_one_server_and_a_server_has_one_listener);
    RUN(a_connection_serves_one_client_which_may_have_known_another_server);
}
