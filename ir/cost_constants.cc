#include "ir/cost_constants.h"

#include "ir/target.h"

namespace kw {

const CostConstants kH100Costs = {
    .least_warp_instruction = 1 / (4 * 1.98),
    .launch = 614,
    .overlapped_launch = 395,
    .read_byte = 0.998,
    .written_byte = 0.907,
    .read_run = 11.5,
    .written_run = 7.7,
    .seam = 191,
    .cluster_run = 18.6,
    .block = 41.3,
    .cluster_block = 165,
    .cluster_warp = 46.3,
    .warp_instruction = 0.131,
    .wavefront = 0.505,
    .request = 0.445,
    .line = 0.159,
    .loaded_sector = 0.377,
    .stored_sector = 0.525,
    .partial_sector = 0.626,
    .start = 313,
    .instruction = 1.38,
    .load = 272,
    .shuffle = 8,
    .barrier = 84.7,
    .cluster_barrier = 549,
    .ticket = 1710,
    .ticket_load = 297,
    .exposed = 0.25,
    .cluster_loss = 0.42,
    .tail = 0.465,
    .register_margin = 1.61,
    .spilling = 0.468,
    .sharpness = 2.48,
};

}  // namespace kw
