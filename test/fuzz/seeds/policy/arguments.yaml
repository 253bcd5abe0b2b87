kind: Policy
predicates:
  - {name: GeneralPredicates}
  - {name: a, argument: {labelsPresence: {labels: [rack], presence: true}}}
  - {name: b, argument: {serviceAffinity: {labels: [zone]}}}
priorities:
  - {name: LeastRequestedPriority, weight: 1}
  - {name: c, weight: 2, argument: {labelPreference: {label: ssd, presence: false}}}
  - {name: d, weight: 2, argument: {serviceAntiAffinity: {label: rack}}}
  - {name: e, weight: 3, argument: {requestedToCapacityRatioArguments: {shape: [{utilization: 0, score: 1}]}}}
extenders:
  - {URLPrefix: "http://127.0.0.1:1", filterVerb: f, httpTimeout: 1000000000, managedResources: [{Name: a.io/b}]}
hardPodAffinitySymmetricWeight: 10
