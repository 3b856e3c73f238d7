#include "ir/cost_constants.h"

#include "ir/target.h"

namespace kw {

const CostConstants kH100Costs = {
    .least_warp_instruction = 1 / (4 * 1.98),
    .launch = 614,
    .read_byte = 0.998,
    .written_byte = 0.888,
    .read_run = 14.5,
    .written_run = 7.7,
    .seam = 163,
    .cluster_run = 19.7,
    .block = 47.9,
    .cluster_block = 123,
    .cluster_warp = 52.9,
    .warp_instruction = 0.137,
    .wavefront = 0.473,
    .request = 0.41,
    .line = 0.181,
    .loaded_sector = 0.361,
    .stored_sector = 0.604,
    .partial_sector = 0.583,
    .start = 301,
    .instruction = 1.27,
    .load = 286,
    .shuffle = 8,
    .barrier = 53.1,
    .cluster_barrier = 594,
    .ticket = 1780,
    .ticket_load = 223,
    .exposed = 0.193,
    .cluster_loss = 0.342,
    .tail = 0.465,
    .register_margin = 1.54,
    .spilling = 0.474,
    .sharpness = 2.48,
};

}  // namespace kw
