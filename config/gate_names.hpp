#pragma once

#include <array>
#include <string_view>

namespace usher::config {

/// Every feature gate of Kubernetes 1.34, and those of 1.35 and 1.36 that concern scheduling or its
/// libraries.
// clang-format off
inline constexpr auto gate_names = std::to_array<std::string_view>({
  "APIResponseCompression", "APIServerIdentity", "APIServerTracing", "APIServingWithRoutine",
  "AggregatedDiscoveryRemoveBetaType", "AllAlpha", "AllBeta", "AllowDNSOnlyNodeCSR",
  "AllowInsecureKubeletCertificateSigningRequests", "AllowOverwriteTerminationGracePeriodSeconds",
  "AllowParsingUserUIDFromCertAuth", "AllowServiceLBStatusOnNonLB", "AllowUnsafeMalformedObjectDeletion",
  "AnonymousAuthConfigurableEndpoints", "AnyVolumeDataSource", "AuthorizeNodeWithSelectors",
  "AuthorizeWithSelectors", "BtreeWatchCache", "CBORServingAndStorage", "CPUManagerPolicyAlphaOptions",
  "CPUManagerPolicyBetaOptions", "CPUManagerPolicyOptions", "CRDValidationRatcheting", "CSIMigrationPortworx",
  "CSIVolumeHealth", "ClearingNominatedNodeNameAfterBinding", "ClientsAllowCBOR", "ClientsPreferCBOR",
  "CloudControllerManagerWebhook", "ClusterTrustBundle", "ClusterTrustBundleProjection", "ComponentFlagz",
  "ComponentSLIs", "ComponentStatusz", "ConcurrentWatchObjectDecode", "ConsistentListFromCache",
  "ContainerCheckpoint", "ContainerRestartRules", "ContainerStopSignals", "ContextualLogging",
  "CoordinatedLeaderElection", "CronJobsScheduledAnnotation", "CrossNamespaceVolumeDataSource",
  "CustomCPUCFSQuotaPeriod", "CustomResourceFieldSelectors", "DRAAdminAccess", "DRAConsumableCapacity",
  "DRADeviceBindingConditions", "DRADeviceTaintRules", "DRADeviceTaints", "DRAExtendedResource",
  "DRAListTypeAttributes", "DRANodeAllocatableResources", "DRAPartitionableDevices", "DRAPrioritizedList",
  "DRAResourceClaimDeviceStatus", "DRASchedulerFilterTimeout", "DeclarativeValidation",
  "DeclarativeValidationTakeover", "DeploymentReplicaSetTerminatingReplicas", "DetectCacheInconsistency",
  "DisableAllocatorDualWrite", "DisableCPUQuotaWithExclusiveCPUs", "DisableNodeKubeProxyVersion",
  "DynamicResourceAllocation", "EnvFiles", "EventedPLEG", "ExecProbeTimeout",
  "ExternalServiceAccountTokenSigner", "GangScheduling", "GenericWorkload", "GitRepoVolumeDriver",
  "GracefulNodeShutdown", "GracefulNodeShutdownBasedOnPodPriority", "HPAConfigurableTolerance",
  "HPAScaleToZero", "HonorPVReclaimPolicy", "HostnameOverride", "ImageMaximumGCAge", "ImageVolume",
  "InOrderInformers", "InPlacePodLevelResourcesVerticalScaling", "InPlacePodVerticalScaling",
  "InPlacePodVerticalScalingAllocatedStatus", "InPlacePodVerticalScalingExclusiveCPUs",
  "InPlacePodVerticalScalingExclusiveMemory", "InTreePluginPortworxUnregister", "InformerResourceVersion",
  "JobBackoffLimitPerIndex", "JobManagedBy", "JobPodReplacementPolicy", "JobSuccessPolicy", "KMSv1",
  "KubeletCgroupDriverFromCRI", "KubeletCrashLoopBackOffMax", "KubeletEnsureSecretPulledImages",
  "KubeletFineGrainedAuthz", "KubeletInUserNamespace", "KubeletPSI", "KubeletPodResourcesDynamicResources",
  "KubeletPodResourcesGet", "KubeletPodResourcesListUseActivePods", "KubeletRegistrationGetOnExistsOnly",
  "KubeletSeparateDiskGC", "KubeletServiceAccountTokenForCredentialProviders", "KubeletTracing",
  "ListFromCacheSnapshot", "LoadBalancerIPMode", "LocalStorageCapacityIsolationFSQuotaMonitoring",
  "LogarithmicScaleDown", "LoggingAlphaOptions", "LoggingBetaOptions", "MatchLabelKeysInPodAffinity",
  "MatchLabelKeysInPodTopologySpread", "MatchLabelKeysInPodTopologySpreadSelectorMerge",
  "MaxUnavailableStatefulSet", "MemoryManager", "MemoryQoS", "MultiCIDRServiceAllocator",
  "MutableCSINodeAllocatableCount", "MutatingAdmissionPolicy", "NFTablesProxyMode", "NodeDeclaredFeatures",
  "NodeInclusionPolicyInPodTopologySpread", "NodeLogQuery", "NodeSwap", "NominatedNodeNameForExpectation",
  "OpenAPIEnums", "OpportunisticBatching", "OrderedNamespaceDeletion", "PodAndContainerStatsFromCRI",
  "PodCertificateRequest", "PodDeletionCost", "PodIndexLabel", "PodLevelResources", "PodLifecycleSleepAction",
  "PodLifecycleSleepActionAllowZero", "PodLogsQuerySplitStreams", "PodObservedGenerationTracking",
  "PodReadyToStartContainersCondition", "PodSchedulingReadiness", "PodTopologyLabelsAdmission",
  "PortForwardWebsockets", "PreferSameTrafficDistribution", "PreventStaticPodAPIReferences",
  "ProbeHostPodSecurityStandards", "ProcMountType", "QOSReserved", "RecoverVolumeExpansionFailure",
  "RecursiveReadOnlyMounts", "ReduceDefaultCrashLoopBackOffDecay", "RelaxedDNSSearchValidation",
  "RelaxedEnvironmentVariableValidation", "RelaxedServiceNameValidation",
  "ReloadKubeletServerCertificateFile", "RemoteRequestHeaderUID", "ResilientWatchCacheInitialization",
  "ResourceHealthStatus", "RestartAllContainersOnContainerExits", "RetryGenerateName",
  "RotateKubeletServerCertificate", "RuntimeClassInImageCriApi", "SELinuxChangePolicy", "SELinuxMount",
  "SELinuxMountReadWriteOncePod", "SchedulerAsyncAPICalls", "SchedulerAsyncPreemption",
  "SchedulerPopFromBackoffQ", "SchedulerQueueingHints", "SeparateCacheWatchRPC",
  "SeparateTaintEvictionController", "ServiceAccountNodeAudienceRestriction", "ServiceAccountTokenJTI",
  "ServiceAccountTokenNodeBinding", "ServiceAccountTokenNodeBindingValidation",
  "ServiceAccountTokenPodNodeInfo", "ServiceTrafficDistribution", "SidecarContainers",
  "SizeBasedListCostEstimate", "SizeMemoryBackedVolumes", "StatefulSetAutoDeletePVC",
  "StatefulSetSemanticRevisionComparison", "StorageCapacityScoring", "StorageNamespaceIndex",
  "StorageVersionAPI", "StorageVersionHash", "StorageVersionMigrator", "StreamingCollectionEncodingToJSON",
  "StreamingCollectionEncodingToProtobuf", "StrictCostEnforcementForVAP", "StrictCostEnforcementForWebhooks",
  "StrictIPCIDRValidation", "StructuredAuthenticationConfiguration",
  "StructuredAuthenticationConfigurationEgressSelector", "StructuredAuthorizationConfiguration",
  "SupplementalGroupsPolicy", "SystemdWatchdog", "TaintTolerationComparisonOperators",
  "TokenRequestServiceAccountUIDValidation", "TopologyAwareHints", "TopologyAwareWorkloadScheduling",
  "TopologyManagerPolicyAlphaOptions", "TopologyManagerPolicyBetaOptions", "TopologyManagerPolicyOptions",
  "TranslateStreamCloseWebsocketRequests", "UnauthenticatedHTTP2DOSMitigation",
  "UnknownVersionInteroperabilityProxy", "UserNamespacesPodSecurityStandards", "UserNamespacesSupport",
  "VolumeAttributesClass", "VolumeLimitScaling", "WatchCacheInitializationPostStartHook",
  "WatchFromStorageWithoutResourceVersion", "WatchList", "WatchListClient", "WinDSR", "WinOverlay",
  "WindowsCPUAndMemoryAffinity", "WindowsGracefulNodeShutdown", "WindowsHostNetwork",
  "WorkloadAwarePreemption", "UserNamespacesHostNetworkSupport", "DRAWorkloadResourceClaims",
  "AtomicFIFO", "ClientsAllowCARotation", "ClientsAllowTLSCacheGC", "ConstrainedImpersonation",
  "DeclarativeValidationBeta", "InOrderInformersBatchProcess", "LoggingStableOptions",
  "ManifestBasedAdmissionControlConfig", "NativeHistograms", "ShardedListAndWatch",
  "StructuredAuthenticationConfigurationJWKSMetrics", "UnlockWhileProcessingFIFO",
});
// clang-format on

/// Those that would change placements, and that usher lacks. Turning one on is refused.
inline constexpr auto missing_gates = std::to_array<std::string_view>(
  {"DRAListTypeAttributes", "DRANodeAllocatableResources", "DRAWorkloadResourceClaims"});

} // namespace usher::config
