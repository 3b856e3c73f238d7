#include "ir/cost_constants.h"

#include "ir/target.h"

namespace kw {

const CostConstants kH100Costs = {
    .least_warp_instruction = 1 / (4 * 1.98),
    .launch = 570,
    .overlapped_launch = 395,
    .read_byte = 0.998,
    .written_byte = 0.895,
    .read_run = 14.1,
    .written_run = 7.7,
    .seam = 148,
    .cluster_run = 10.2,
    .block = 43.6,
    .cluster_block = 165,
    .cluster_warp = 57.4,
    .warp_instruction = 0.13,
    .wavefront = 0.599,
    .request = 0.262,
    .line = 0.152,
    .loaded_sector = 0.389,
    .stored_sector = 0.43,
    .partial_sector = 0.933,
    .start = 327,
    .instruction = 1.61,
    .load = 236,
    .shuffle = 8,
    .barrier = 64.6,
    .cluster_barrier = 414,
    .ticket = 1580,
    .ticket_load = 299,
    .exposed = 0.246,
    .cluster_loss = 0.418,
    .tail = 0.519,
    .register_margin = 1.47,
    .spilling = 0.431,
    .sharpness = 2.65,
};

}  // namespace kw
