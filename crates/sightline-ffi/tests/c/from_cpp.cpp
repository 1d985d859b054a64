// The header is C++ too, and its functions link from there.

#include <memory>

#include "sightline.h"

int main() {
    SightlineServer *made = nullptr;
    if (sightline_server_new(nullptr, &made) != SIGHTLINE_STATUS_OK) return 1;
    std::unique_ptr<SightlineServer, decltype(&sightline_free)> server(made, sightline_free);
    return sightline_server_tick(server.get(), 0) == SIGHTLINE_STATUS_OK ? 0 : 1;
}
