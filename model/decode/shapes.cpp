#include "usher/model/decode/shapes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

namespace usher::model {

namespace {

/// A word that ends in a colon begins a shape, and `!` before that means `is_all_read`. A field is `name`,
/// then `@number` if it has one in protobuf, then `=type` unless it is a text or is only kept. Those after
/// `|` stay out of snapshots. `+Shape` has the fields of an earlier one, which with a number are in a message
/// of their own, and `*` is any field. Of `Nothing`, only its presence is read.
///
/// A type is a shape, `text`, `int`, `bool`, `time`, `amount` or `json`. `[type]` is a list, `{type}` a
/// mapping, and `?` means `keeps_zero`. With `~` for `=`, a snapshot has the whole value, and its spelling is
/// not checked.
constexpr std::string_view table = R"(
Amounts: Annotations: Nothing:
Owner: apiVersion@5 kind@1 name@3 uid@4 controller@6=bool? | blockOwnerDeletion
Meta: name@1 generateName@2 namespace@3 uid@5 resourceVersion@6 generation@7=int creationTimestamp@8=time
  deletionTimestamp@9=time labels@11={text} annotations@12=Annotations ownerReferences@13=[Owner]
  finalizers@14=[text] | deletionGracePeriodSeconds managedFields selfLink
Object: apiVersion kind metadata@1=Meta | status
Condition: type@1 status@2 reason@5 observedGeneration@7=int | message@6 lastProbeTime lastTransitionTime
  lastHeartbeatTime

Requirement!: key@1 operator@2 values@3=[text]
Selector!: matchLabels@1={text} matchExpressions@2=[Requirement]
NodeTerm!: matchExpressions@1=[Requirement] matchFields@2=[Requirement]
NodeSelector!: nodeSelectorTerms@1=[NodeTerm]
NodePreference!: weight@1=int preference@2=NodeTerm
NodeAffinity!: requiredDuringSchedulingIgnoredDuringExecution@1=NodeSelector
  preferredDuringSchedulingIgnoredDuringExecution@2=[NodePreference]
PodTerm!: labelSelector@1=Selector namespaces@2=[text] namespaceSelector@4=Selector topologyKey@3
  matchLabelKeys@5=[text] mismatchLabelKeys@6=[text]
PodPreference!: weight@1=int podAffinityTerm@2=PodTerm
PodAffinity!: requiredDuringSchedulingIgnoredDuringExecution@1=[PodTerm]
  preferredDuringSchedulingIgnoredDuringExecution@2=[PodPreference]
Affinity!: nodeAffinity@1=NodeAffinity podAffinity@2=PodAffinity podAntiAffinity@3=PodAffinity
Spread!: maxSkew@1=int topologyKey@2 whenUnsatisfiable@3 labelSelector@4=Selector minDomains@5=int?
  nodeAffinityPolicy@6=text? nodeTaintsPolicy@7=text? matchLabelKeys@8=[text]
Toleration!: key@1 operator@2 value@3 effect@4 tolerationSeconds@5=int?
Taint!: key@1 value@2 effect@3 timeAdded@4=time
Resources!: requests@2=Amounts limits@1=Amounts claims

Disk: volumeID pdName diskURI iqn monitors pool image readOnly | fsType partition diskName cachingMode kind lun
  targetPortal portals user keyring secretRef
Ebs: +Disk volumeID@1
Gce: +Disk pdName@1 readOnly@4=bool
AzureDisk: +Disk diskURI@2
Iscsi: +Disk iqn@2 readOnly@6=bool
Rbd: +Disk monitors@1=[text] image@2 pool@4 readOnly@8=bool
Disks: | azureFile cephfs fc flexVolume flocker glusterfs hostPath nfs photonPersistentDisk quobyte scaleIO
  storageos vsphereVolume
ClaimSpec: accessModes@1=[text] selector@4=Selector resources@2=Resources volumeName@3 storageClassName@5=text?
  volumeMode@6=text? volumeAttributesClassName@9=text? | dataSource dataSourceRef
ClaimTemplate: +Object spec=ClaimSpec
Ephemeral: volumeClaimTemplate=ClaimTemplate
ClaimSource!: claimName@1 readOnly@2=bool
ImageSource: reference@1 | pullPolicy
VolumeSource: +Disks awsElasticBlockStore@4=Ebs gcePersistentDisk@3=Gce azureDisk@22=AzureDisk cinder@13=Ebs
  portworxVolume@24=Ebs iscsi@8=Iscsi rbd@11=Rbd persistentVolumeClaim@10=ClaimSource ephemeral@29=Ephemeral
  image@30=ImageSource | configMap csi downwardAPI emptyDir gitRepo projected secret
TemplateVolume: +VolumeSource name
EmptyDir: medium@1 | sizeLimit
LocalSource: +VolumeSource hostPath@1=Nothing emptyDir@2=EmptyDir
Volume: +LocalSource@2 name@1
Port: containerPort@3=int hostPort@2=int hostIP@5 protocol@4 | name
RestartRule: action@1 | exitCodes
Mount: bindMountOptions@8=[text] | mountPath mountPropagation name readOnly recursiveReadOnly subPath
  subPathExpr
Container: name@1 image@2 resources@8=Resources ports@6=[Port] restartPolicy@24=text?
  restartPolicyRules@25=[RestartRule] volumeMounts@9=[Mount] | args command env envFrom imagePullPolicy
  lifecycle livenessProbe readinessProbe resizePolicy securityContext startupProbe stdin stdinOnce
  terminationMessagePath terminationMessagePolicy tty volumeDevices workingDir
Gate!: name@1
PodClaim!: name@1 resourceClaimName@3=text? resourceClaimTemplateName@4=text?
WorkloadName: name@1
PodGroupName!: podGroupName@1=text?
TemplateSpec: containers@2=[Container] initContainers@20=[Container] nodeName@10 nodeSelector@7={text}
  affinity@18=Affinity tolerations@22=[Toleration] hostUsers@37=bool? topologySpreadConstraints@33=[Spread]
  volumes=[TemplateVolume] resources@40=Resources overhead@32=Amounts priority@25=int? priorityClassName@24
  preemptionPolicy@31=text? runtimeClassName@29=text? schedulerName@19 schedulingGates@38=[Gate]
  hostNetwork@11=bool resourceClaims@39=[PodClaim] workloadRef@42~WorkloadName schedulingGroup@43=PodGroupName
  activeDeadlineSeconds@5=int? | automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
  ephemeralContainers hostAliases hostIPC hostPID hostname hostnameOverride imagePullSecrets os readinessGates
  restartPolicy securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace
  subdomain terminationGracePeriodSeconds
PodSpec: +TemplateSpec volumes@1=[Volume] restartPolicy@3
ContainerStatus: name@1 resources@11=Resources allocatedResources@10=Amounts | image imageID ready started state
PodClaimStatus: name@1 resourceClaimName@2=text?
PodStatus: phase@1 nominatedNodeName@11 startTime@7=time conditions@2=[Condition]
  containerStatuses@8=[ContainerStatus] initContainerStatuses@10=[ContainerStatus]
  resourceClaimStatuses@15~[PodClaimStatus] resources@20=Resources allocatedResources@19=Amounts | hostIP
  hostIPs podIP podIPs qosClass message reason resize
Pod: +Object spec@2=PodSpec status@3=PodStatus
Template: metadata=Meta spec=TemplateSpec

NodeSpec: taints@5=[Taint] unschedulable@4=bool | configSource externalID podCIDR podCIDRs providerID
Image: names@1=[text] sizeBytes@2=int
NodeStatus: allocatable@2=Amounts capacity@1=Amounts conditions@4=[Condition] images@8~[Image]
  declaredFeatures@14=[text] | addresses config daemonEndpoints features nodeInfo phase runtimeHandlers
  volumesAttached volumesInUse
Node: +Object spec@2=NodeSpec status@3=NodeStatus

Rolling!: maxSurge maxUnavailable partition
Canary: maxSurge maxUnavailable trafficRouting=Nothing dynamicStableScale | steps
Strategy: type rollingUpdate=Rolling canary=Canary blueGreen=Nothing
WorkloadSpec: replicas selector template=Template volumeClaimTemplates=ClaimTemplate ordinals parallelism
  completions suspend backoffLimit completionMode manualSelector managedBy podFailurePolicy=Nothing
  backoffLimitPerIndex paused podManagementPolicy strategy=Strategy updateStrategy=Strategy workloadRef
  serviceName scheduling | activeDeadlineSeconds minReadySeconds
WorkloadStatus: observedGeneration completionTime succeeded failed currentRevision updateRevision
  conditions=Condition | replicas
Workload: +Object spec=WorkloadSpec status=WorkloadStatus
Deployment: +Workload
SetSpec: +WorkloadSpec selector@2~Selector
ReplicaSet: +Workload spec@2=SetSpec
StatefulSet: +ReplicaSet
ControllerSpec: +WorkloadSpec selector@2={text}
ReplicationController: +Workload spec@2=ControllerSpec
DaemonSet: +Workload
Job: +Workload
Rollout: +Workload
JobTemplate: metadata=Meta spec=WorkloadSpec
CronJobSpec: jobTemplate=JobTemplate suspend concurrencyPolicy | schedule timeZone
CronJob: +Object spec=CronJobSpec
ReplicatedJob: name replicas template=JobTemplate
JobSetSpec: replicatedJobs=ReplicatedJob suspend
JobSet: +Object spec=JobSetSpec status=WorkloadStatus
GroupTemplate: size leaderTemplate=Template workerTemplate=Template volumeClaimTemplates=ClaimTemplate
LeaderWorkerSetSpec: replicas leaderWorkerTemplate=GroupTemplate
LeaderWorkerSet: +Object spec=LeaderWorkerSetSpec status=WorkloadStatus
Role: replicas template=Template | restartPolicy
Roles: *=Role
RunPolicy: suspend
TrainingSpec: runPolicy=RunPolicy pytorchReplicaSpecs=Roles tfReplicaSpecs=Roles mpiReplicaSpecs=Roles
  xgbReplicaSpecs=Roles paddleReplicaSpecs=Roles jaxReplicaSpecs=Roles
PyTorchJob: +Object spec=TrainingSpec status=WorkloadStatus
TFJob: +PyTorchJob
MPIJob: +PyTorchJob
XGBoostJob: +PyTorchJob
PaddleJob: +PyTorchJob
JAXJob: +PyTorchJob
AutoscalerSpec: scaleTargetRef minReplicas maxReplicas | metrics behavior
HorizontalPodAutoscaler: +Object spec=AutoscalerSpec

Namespace: +Object | spec
ServiceSpec: selector@2={text} | ports type clusterIP
Service: +Object spec@2=ServiceSpec
BudgetSpec: selector@2=Selector minAvailable maxUnavailable unhealthyPodEvictionPolicy@4=text?
BudgetStatus: disruptionsAllowed@3=int disruptedPods@2={time} observedGeneration@1=int
PodDisruptionBudget: +Object spec@2=BudgetSpec status@3=BudgetStatus
PriorityClass: +Object value globalDefault preemptionPolicy | description
Overhead!: podFixed=Amounts
Scheduling!: nodeSelector tolerations=Toleration
RuntimeClass: +Object handler overhead=Overhead scheduling=Scheduling
Limit!: type default=Amounts defaultRequest=Amounts min=Amounts max=Amounts maxLimitRequestRatio
LimitSpec!: limits=Limit
LimitRange: +Object spec=LimitSpec
QuotaSpec!: hard scopes scopeSelector
QuotaStatus: used
ResourceQuota: +Object spec=QuotaSpec status=QuotaStatus

GangPolicy!: minCount
GroupPolicy!: gang=GangPolicy basic
TopologyLevel!: key mode
GroupConstraints!: topology=TopologyLevel
DisruptionMode!: all single
GroupSpec: minMember minResources=Amounts schedulingPolicy=GroupPolicy schedulingConstraints=GroupConstraints
  priority priorityClassName preemptionPolicy disruptionMode=DisruptionMode parentCompositePodGroupName
  resourceClaims queue minTaskMember networkTopology subGroupPolicy
  | scheduleTimeoutSeconds podGroupTemplateRef workloadRef
GroupStatus: phase | running succeeded failed conditions scheduleStartTime occupiedBy
PodGroup: apiVersion kind metadata=Meta spec=GroupSpec status=GroupStatus
QueueGuarantee!: resource=Amounts
QueueSpec!: parent weight priority reclaimable capability=Amounts deserved=Amounts guarantee=QueueGuarantee
  affinity extendClusters dequeueStrategy | type
QueueStatus: state | allocated pending inqueue running unknown completed reservation
Queue: apiVersion kind metadata=Meta spec=QueueSpec status=QueueStatus

Phase: phase@1
PersistentVolumeClaim: +Object spec@2=ClaimSpec status@3=Phase
CSI: driver@1 volumeHandle@2 | fsType readOnly volumeAttributes
VolumeAffinity!: required@1=NodeSelector
Reference: kind@1 namespace@2 name@3 uid@4 apiVersion@5 resourceVersion@6
PersistentSource: +Disks awsElasticBlockStore@2=Ebs gcePersistentDisk@1=Gce azureDisk@16=AzureDisk cinder@8=Ebs
  portworxVolume@18=Ebs iscsi@7=Iscsi rbd@6=Rbd csi@22=CSI | local
VolumeSpec: +PersistentSource@2 accessModes@3=[text] capacity@1=Amounts claimRef@4~Reference
  nodeAffinity@9=VolumeAffinity storageClassName@6 volumeMode@8=text? volumeAttributesClassName@10=text? |
  mountOptions persistentVolumeReclaimPolicy
PersistentVolume: +Object spec@2=VolumeSpec status@3=Phase
TopologyLabel: key@1 values@2=[text]
Topology: matchLabelExpressions@1=[TopologyLabel]
StorageClass: +Object provisioner@2 volumeBindingMode@7=text? allowedTopologies@8~[Topology] |
  allowVolumeExpansion mountOptions parameters reclaimPolicy
AttachLimit: count@1=int?
NodeDriver: name@1 topologyKeys@3=[text] allocatable@4=AttachLimit
CSINodeSpec: drivers@1~[NodeDriver]
CSINode: +Object spec@2=CSINodeSpec
CSIDriverSpec: attachRequired@1=bool? storageCapacity@4=bool? preventPodSchedulingIfMissing@11=bool?
CSIDriver: +Object spec@2=CSIDriverSpec
CSIStorageCapacity: +Object storageClassName@3 nodeTopology@2=Selector capacity@4=amount
  maximumVolumeSize@5=amount
AttachmentSource: persistentVolumeName@1=text?
AttachmentSpec: attacher@1 nodeName@3 source@2=AttachmentSource
VolumeAttachment: +Object spec@2=AttachmentSpec

Cel: expression@1
DeviceSelector: cel@1=Cel
Opaque: driver@1 parameters@2=json
Config: opaque@1=Opaque
ClassConfig: +Config@1
DeviceClassSpec: selectors@1~[DeviceSelector] extendedResourceName@4=text? | config@2~[ClassConfig]
DeviceClass: +Object spec@2=DeviceClassSpec
Attribute: int@2=int? bool@3=bool? string@4=text? version@5=text? ints@6=[int] bools@7=[bool] strings@8=[text]
  versions@9=[text]
Range: min@1=amount max@2=amount step@3=amount
RequestPolicy: default@1=amount validValues@3=[amount] validRange@4=Range
Capacity: value@1=amount requestPolicy@2=RequestPolicy
Counter: value@1=amount
CounterSet: name@1 counters@2={Counter}
Consumption: counterSet@1 counters@2={Counter} compatibilityGroups@3=[text]
DeviceTaint: key@1 value@2 effect@3
Device: name@1 attributes@2={Attribute} capacity@3={Capacity} consumesCounters@4=[Consumption] nodeName@5=text?
  nodeSelector@6=NodeSelector allNodes@7=bool? taints@8=[DeviceTaint] bindsToNode@9=bool?
  bindingConditions@10=[text] bindingFailureConditions@11=[text] allowMultipleAllocations@12=bool?
  nodeAllocatableResourceMappings@13={Nothing} nodeAllocatableResources@14={Nothing}
Pool: name@1 generation@2=int resourceSliceCount@3=int
SliceSpec: driver@1 pool@2=Pool nodeName@3=text? nodeSelector@4=NodeSelector allNodes@5=bool? devices@6=[Device]
  perDeviceNodeSelection@7=bool? sharedCounters@8=[CounterSet] skipNodeOperations@10=[text]
ResourceSlice: +Object spec@2~SliceSpec
TaintedDevices!: driver pool device deviceClassName selectors
TaintRuleSpec!: deviceSelector=TaintedDevices taint=Taint
DeviceTaintRule: +Object spec=TaintRuleSpec
DeviceToleration: key@1 operator@2 value@3 effect@4 tolerationSeconds@5=int?
CapacityRequest: requests@1=Amounts
ExactRequest: deviceClassName@1 selectors@2=[DeviceSelector] allocationMode@3 count@4=int adminAccess@5=bool?
  tolerations@6=[DeviceToleration] capacity@7=CapacityRequest derivedAttributes@8=[Nothing]
SubRequest: name@1 deviceClassName@2 selectors@3=[DeviceSelector] allocationMode@4 count@5=int
  tolerations@6=[DeviceToleration] capacity@7=CapacityRequest derivedAttributes@8=[Nothing]
DeviceRequest: name@1 exactly@2=ExactRequest firstAvailable@3=[SubRequest]
Constraint: requests@1=[text] matchAttribute@2=text? distinctAttribute@3=text?
ClaimConfig: +Config@2 requests@1=[text]
Devices: requests@1~[DeviceRequest] constraints@2~[Constraint] | config@3~[ClaimConfig]
DeviceClaimSpec: devices@1=Devices
Result: request@1 driver@2 pool@3 device@4 adminAccess@5=bool? bindingConditions@7=[text]
  bindingFailureConditions@8=[text] shareID@9=text? consumedCapacity@10=Amounts
Results: results@1~[Result] | config
Allocation: devices@1=Results nodeSelector@3~NodeSelector allocationTimestamp@5=time
DeviceStatus: driver@1 pool@2 device@3 shareID@7=text? conditions@4=[Condition] | data networkData
Consumer: name@4 uid@5
DeviceClaimStatus: allocation@1=Allocation reservedFor@2~[Consumer] devices@4=[DeviceStatus]
ResourceClaim: +Object spec@2=DeviceClaimSpec status@3=DeviceClaimStatus
DeviceClaimTemplateSpec: metadata=Meta spec=DeviceClaimSpec
ResourceClaimTemplate: +Object spec=DeviceClaimTemplateSpec

ListMeta: resourceVersion@2 continue@3 remainingItemCount@4=int?
List: metadata@1=ListMeta
StatusDetails: retryAfterSeconds@5=int
Status: message@3 details@5=StatusDetails code@6=int
Binding: +Object target@2=Reference
Preconditions: uid@1
DeleteOptions: preconditions@2=Preconditions
Series: count@1=int lastObservedTime@2=time
Event: +Object eventTime@2=time series@3=Series reportingController@4 reportingInstance@5 action@6 reason@7
  regarding@8=Reference related@9=Reference note@10 type@11
)";

using shape_table = std::map<std::string_view, shape>;

/// By `shape::type`.
constexpr auto plain_types =
  std::to_array<std::string_view>({"text", "int", "bool", "time", "amount", "json"});

void read_type(std::string_view word, const shape_table& shapes, shape::member& into) {
  auto& field = into.protobuf;
  field.keeps_zero = word.ends_with('?');
  field.form = word.starts_with('[')   ? shape::form::list
               : word.starts_with('{') ? shape::form::mapping
                                       : shape::form::single;
  word.remove_prefix(word.find_first_not_of("[{"));
  word = word.substr(0, word.find_first_of("]}?"));
  field.type = static_cast<shape::type>(std::ranges::find(plain_types, word) - plain_types.begin());
  if (field.type == shape::type::message)
    into.inner = field.message = &shapes.at(word);
  if (word == "Amounts" || word == "Annotations")
    field = {field.number, word == "Amounts" ? shape::type::amount : shape::type::text, shape::form::mapping};
}

shape::member read_member(std::string_view word, const shape_table& shapes) {
  shape::member result{word.substr(0, word.find_first_of("@=~"))};
  if (const auto at = word.find('@'); at != word.npos)
    std::from_chars(&word[at + 1], word.data() + word.size(), result.protobuf.number);
  if (const auto sign = word.find_first_of("=~"); sign != word.npos) {
    read_type(word.substr(sign + 1), shapes, result);
    result.inner = word[sign] == '=' ? result.inner : nullptr;
  }
  return result;
}

void file_by_number(const shape::member& field, shape& into) {
  if (const std::size_t number = field.protobuf.number; number > 0) {
    into.by_number.resize(std::max(into.by_number.size(), number + 1));
    into.by_number[number] = field;
  }
}

void inherit(const shape& base, std::uint32_t number, shape& into) {
  into.members = base.members;
  if (number == 0) {
    into.by_number = base.by_number;
    return;
  }
  for (auto& each : into.members)
    each.protobuf = {};
  file_by_number({.protobuf = {.number = number, .type = shape::type::message, .message = &base}}, into);
}

shape_table read_table() {
  shape_table shapes;
  shape* current = nullptr;
  bool is_read = true;
  for (auto start = table.find_first_not_of(" \n"); start != table.npos;) {
    const auto word = table.substr(start, table.find_first_of(" \n", start) - start);
    start = table.find_first_not_of(" \n", start + word.size());
    if (word.ends_with(':')) {
      const auto name = word.substr(0, word.find_first_of("!:"));
      current = &(shapes[name] = {name, word.ends_with("!:")});
      is_read = true;
    } else if (word == "|") {
      is_read = false;
    } else if (auto added = read_member(word, shapes); word.starts_with('+')) {
      inherit(shapes.at(added.name.substr(1)), added.protobuf.number, *current);
    } else {
      added.is_read = is_read;
      std::erase_if(current->members, [&](const auto& inherited) { return inherited.name == added.name; });
      for (auto& inherited : current->by_number)
        inherited = inherited.name == added.name ? shape::member{} : inherited;
      file_by_number(current->members.emplace_back(added), *current);
    }
  }
  return shapes;
}

} // namespace

const shape::member* shape::find(std::string_view field) const {
  const auto found =
    std::ranges::find_if(members, [&](const member& each) { return each.name == field || each.name == "*"; });
  return found == members.end() ? nullptr : &*found;
}

const shape& shape_named(std::string_view name) {
  static const auto shapes = read_table();
  return shapes.at(name);
}

} // namespace usher::model
