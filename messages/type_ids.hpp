#pragma once

#include "usher/messages/internal/interfaces.hpp"

#include <caf/type_id.hpp>

/// Type ids for the messages that cross between processes, for a host that gives all of its types one.
/// usher's libraries know these types by name alone, so the block can be moved without building them again:
/// define USHER_FIRST_TYPE_ID before including this header.
#ifndef USHER_FIRST_TYPE_ID
#define USHER_FIRST_TYPE_ID caf::first_custom_type_id
#endif

CAF_BEGIN_TYPE_ID_BLOCK(usher, USHER_FIRST_TYPE_ID)
CAF_ADD_TYPE_ID(usher, (::usher::scheduling::shard_request))
CAF_ADD_TYPE_ID(usher, (::usher::scheduling::shard_reply))
CAF_ADD_TYPE_ID(usher, (::usher::messages::attach))
CAF_ADD_TYPE_ID(usher, (::usher::messages::attached))
CAF_ADD_TYPE_ID(usher, (::usher::messages::worker_leaving))
CAF_END_TYPE_ID_BLOCK(usher)
