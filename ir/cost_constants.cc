#include "ir/cost_constants.h"

#include "ir/target.h"

namespace kw {

const CostConstants kH100Costs = {
    .least_warp_instruction = 1 / (4 * 1.98),
    .launch = 614,
    .read_byte = 0.998,
    .written_byte = 0.888,
    .read_run = 15.1,
    .written_run = 7.7,
    .seam = 151,
    .cluster_run = 18.6,
    .block = 47.9,
    .cluster_block = 138,
    .cluster_warp = 52.9,
    .warp_instruction = 0.137,
    .wavefront = 0.473,
    .request = 0.448,
    .line = 0.181,
    .loaded_sector = 0.361,
    .stored_sector = 0.571,
    .partial_sector = 0.617,
    .start = 306,
    .instruction = 1.21,
    .load = 282,
    .shuffle = 8,
    .barrier = 48.2,
    .cluster_barrier = 549,
    .ticket = 1780,
    .ticket_load = 223,
    .exposed = 0.26,
    .cluster_loss = 0.375,
    .tail = 0.465,
    .register_margin = 1.65,
    .spilling = 0.41,
    .sharpness = 2.48,
};

}  // namespace kw
