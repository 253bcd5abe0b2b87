#pragma once

#include "usher/explain/manifests/document.hpp"

/// The API server's rules for names and labels. Each check throws an input_error at the field.
namespace usher::model {

/// Its name, its namespace and its labels. A name also has to leave room for what its controller adds.
void validate_metadata(const document& source);

/// The labels of a pod or of a template, and the names of its containers and volumes.
void validate_pod(const field& pod);

} // namespace usher::model
