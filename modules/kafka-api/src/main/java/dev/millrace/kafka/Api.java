package dev.millrace.kafka;

import dev.millrace.service.Service;
import org.jspecify.annotations.Nullable;

/**
 * The APIs that are served, each in the versions that Kafka 4.4 serves, and OffsetCommit in one more. The numbers are
 * spelt out because the codec's own table loads the classes of every message there is; a test holds the two together.
 */
enum Api {
    PRODUCE("Produce", 0, 3, 13, 9),
    FETCH("Fetch", 1, 4, 18, 12),
    LIST_OFFSETS("ListOffsets", 2, 1, 11, 6),
    METADATA("Metadata", 3, 0, 13, 9),
    OFFSET_COMMIT("OffsetCommit", 8, 1, 10, 8),
    OFFSET_FETCH("OffsetFetch", 9, 1, 10, 6),
    FIND_COORDINATOR("FindCoordinator", 10, 0, 6, 3),
    JOIN_GROUP("JoinGroup", 11, 0, 9, 6),
    HEARTBEAT("Heartbeat", 12, 0, 4, 4),
    LEAVE_GROUP("LeaveGroup", 13, 0, 5, 4),
    SYNC_GROUP("SyncGroup", 14, 0, 5, 4),
    DESCRIBE_GROUPS("DescribeGroups", 15, 0, 6, 5),
    LIST_GROUPS("ListGroups", 16, 0, 5, 3),
    API_VERSIONS("ApiVersions", 18, 0, 5, 3),
    CREATE_TOPICS("CreateTopics", 19, 2, 7, 5),
    DELETE_TOPICS("DeleteTopics", 20, 1, 6, 4),
    DELETE_RECORDS("DeleteRecords", 21, 0, 2, 2),
    INIT_PRODUCER_ID("InitProducerId", 22, 0, 5, 2),
    OFFSET_FOR_LEADER_EPOCH("OffsetForLeaderEpoch", 23, 2, 4, 4),
    DESCRIBE_CONFIGS("DescribeConfigs", 32, 1, 4, 4),
    ALTER_CONFIGS("AlterConfigs", 33, 0, 2, 2),
    DESCRIBE_LOG_DIRS("DescribeLogDirs", 35, 1, 5, 2),
    CREATE_PARTITIONS("CreatePartitions", 37, 0, 3, 2),
    DELETE_GROUPS("DeleteGroups", 42, 0, 3, 2),
    ELECT_LEADERS("ElectLeaders", 43, 0, 2, 2),
    INCREMENTAL_ALTER_CONFIGS("IncrementalAlterConfigs", 44, 0, 1, 1),
    LIST_PARTITION_REASSIGNMENTS("ListPartitionReassignments", 46, 0, 0, 0),
    OFFSET_DELETE("OffsetDelete", 47, 0, 0, Integer.MAX_VALUE),
    DESCRIBE_QUORUM("DescribeQuorum", 55, 0, 2, 0),
    DESCRIBE_CLUSTER("DescribeCluster", 60, 0, 2, 0),
    CONSUMER_GROUP_HEARTBEAT("ConsumerGroupHeartbeat", 68, 0, 1, 0),
    CONSUMER_GROUP_DESCRIBE("ConsumerGroupDescribe", 69, 0, 1, 0),
    DESCRIBE_TOPIC_PARTITIONS("DescribeTopicPartitions", 75, 0, 0, 0);

    private static final Api[] ALL = values();

    final String title;
    final short key;
    final short minVersion;
    final short maxVersion;
    private final int firstFlexibleVersion;

    Api(String title, int key, int minVersion, int maxVersion, int firstFlexibleVersion) {
        this.title = title;
        this.key = (short) key;
        this.minVersion = (short) minVersion;
        this.maxVersion = (short) maxVersion;
        this.firstFlexibleVersion = firstFlexibleVersion;
    }

    static @Nullable Api withKey(short key) {
        for (Api api : ALL) {
            if (api.key == key) {
                return api;
            }
        }
        return null;
    }

    Handler<?> newHandler(Service service) {
        return switch (this) {
            case PRODUCE -> new ProduceHandler(service);
            case FETCH -> new FetchHandler(service);
            case LIST_OFFSETS -> new ListOffsetsHandler(service);
            case METADATA -> new MetadataHandler(service);
            case OFFSET_COMMIT -> new OffsetCommitHandler(service);
            case OFFSET_FETCH -> new OffsetFetchHandler(service);
            case OFFSET_DELETE -> new OffsetDeleteHandler(service);
            case FIND_COORDINATOR -> new FindCoordinatorHandler(service);
            case JOIN_GROUP -> new JoinGroupHandler(service);
            case HEARTBEAT -> new HeartbeatHandler(service);
            case LEAVE_GROUP -> new LeaveGroupHandler(service);
            case SYNC_GROUP -> new SyncGroupHandler(service);
            case DESCRIBE_GROUPS -> new DescribeGroupsHandler(service);
            case LIST_GROUPS -> new ListGroupsHandler(service);
            case DELETE_GROUPS -> new DeleteGroupsHandler(service);
            case CONSUMER_GROUP_HEARTBEAT -> new ConsumerGroupHeartbeatHandler(service);
            case CONSUMER_GROUP_DESCRIBE -> new ConsumerGroupDescribeHandler(service);
            case API_VERSIONS -> new ApiVersionsHandler(service);
            case CREATE_TOPICS -> new CreateTopicsHandler(service);
            case DELETE_TOPICS -> new DeleteTopicsHandler(service);
            case DELETE_RECORDS -> new DeleteRecordsHandler(service);
            case DESCRIBE_LOG_DIRS -> new DescribeLogDirsHandler(service);
            case INIT_PRODUCER_ID -> new InitProducerIdHandler(service);
            case OFFSET_FOR_LEADER_EPOCH -> new OffsetForLeaderEpochHandler(service);
            case DESCRIBE_CONFIGS -> new DescribeConfigsHandler(service);
            case ALTER_CONFIGS, INCREMENTAL_ALTER_CONFIGS -> new AlterConfigsHandler(service, this);
            case ELECT_LEADERS -> new ElectLeadersHandler(service);
            case CREATE_PARTITIONS -> new CreatePartitionsHandler(service);
            case LIST_PARTITION_REASSIGNMENTS -> new ListPartitionReassignmentsHandler();
            case DESCRIBE_QUORUM -> new DescribeQuorumHandler(service);
            case DESCRIBE_CLUSTER -> new DescribeClusterHandler(service);
            case DESCRIBE_TOPIC_PARTITIONS -> new DescribeTopicPartitionsHandler(service);
        };
    }

    boolean serves(short version) {
        return version >= minVersion && version <= maxVersion;
    }

    /** As in Kafka, Produce is offered from version 0: librdkafka stops compressing otherwise. */
    short advertisedMinVersion() {
        return this == PRODUCE ? 0 : minVersion;
    }

    /** The codec writes no answer to OffsetCommit in version 1, but that of version 2 has the same layout. */
    short responseVersion(short version) {
        return this == OFFSET_COMMIT && version == 1 ? 2 : version;
    }

    boolean requestHeaderHasTags(short version) {
        return version >= firstFlexibleVersion;
    }

    /** Never for ApiVersions, whose answer must be readable before a version is agreed. */
    boolean responseHeaderHasTags(short version) {
        return this != API_VERSIONS && requestHeaderHasTags(version);
    }
}
