// The flat view of ability events.

#include "stage.h"

static const SightlineAbilityEvent EVERY_FIELD = {
    .caster = 1, .ability_id = 2, .container_id = 3, .object_id = 4, .tick = 5, .victim = 6,
    .kind = SIGHTLINE_ABILITY_KIND_HIT, .heading = {2, 0, 0}, .point = {7, 8, 9}, .normal = {0, 1, 0},
    .direct = true, .blocked = true, .ended = true,
};

static SightlineAbilityEvent round_trip(SightlineAbilityEvent event, size_t length) {
    uint8_t bytes[64];
    SightlineBuffer buffer = BUFFER(bytes);
    OK(sightline_ability_encode(&event, &buffer));
    CHECK(buffer.length == length);
    GIVES(BAD_PAYLOAD, sightline_ability_decode(event.kind, bytes, length - 1, &event));
    OK(sightline_ability_decode(event.kind, bytes, length, &event));
    CHECK(event.caster == 1 && event.ability_id == 2 && event.container_id == 3 && event.object_id == 4);
    return event;
}

static bool is_zero(SightlineVector vector) {
    return vector.x == 0 && vector.y == 0 && vector.z == 0;
}

static void an_impact_has_no_heading_and_scenery_is_victim_zero(void) {
    SightlineAbilityEvent hit = round_trip(EVERY_FIELD, 25);
    CHECK(is_zero(hit.heading) && hit.tick == 0 && !hit.deflected);
    CHECK(hit.point.z == 9 && hit.normal.y == 1 && hit.direct && hit.blocked && hit.ended);
    CHECK(hit.has_victim && hit.victim == 6);

    hit.victim = 0;
    CHECK(round_trip(hit, 25).has_victim);
    hit.has_victim = false;
    hit = round_trip(hit, 24);
    CHECK(!hit.has_victim && hit.victim == 0);
}

static void a_deflection_has_no_point_normal_victim_or_impact_flag(void) {
    SightlineAbilityEvent hit = EVERY_FIELD;
    hit.deflected = true;
    hit = round_trip(hit, 12);
    CHECK(hit.deflected && hit.heading.x == 1 && hit.blocked && hit.ended);
    CHECK(is_zero(hit.point) && is_zero(hit.normal) && !hit.has_victim && hit.victim == 0 && !hit.direct);
}

static void a_redirect_and_a_destruction_have_nothing_of_a_hit(void) {
    SightlineAbilityEvent event = EVERY_FIELD;
    event.kind = SIGHTLINE_ABILITY_KIND_REDIRECT;
    event = round_trip(event, 12);
    CHECK(event.heading.x == 1 && event.tick == 5 && event.victim == 0 && !event.blocked && !event.ended);

    event.kind = SIGHTLINE_ABILITY_KIND_DESTROYED;
    event = round_trip(event, 7);
    CHECK(event.kind == SIGHTLINE_ABILITY_KIND_DESTROYED && is_zero(event.heading) && event.tick == 0);
}

void test_abilities(void) {
    RUN(an_impact_has_no_heading_and_scenery_is_victim_zero);
    RUN(a_deflection_has_no_point_normal_victim_or_impact_flag);
    RUN(a_redirect_and_a_destruction_have_nothing_of_a_hit);
}
