package dev.millrace.server.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.Address;
import dev.millrace.raft.RaftSettings;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerSettingsTest {
    private static final String VOTERS = "controller.quorum.voters=1@a:1,2@b:1,3@c:1";

    @Test
    void withNoSettingsANodeIsASafeClusterOfOneOnLoopback() {
        ServerSettings settings = read();

        assertThat(settings.ports().values())
                .hasSize(4)
                .allMatch(address -> address.host().equals("127.0.0.1"));
        assertThat(settings.node().raft())
                .isEqualTo(RaftSettings.defaults(1, Map.of(1, settings.node().peerListener())));
        assertThat(settings.node().controller()).isEqualTo(ControllerSettings.DEFAULTS);
        assertThat(settings.node().store()).isEqualTo(StoreSettings.DEFAULTS);
        assertThat(settings.node().broker()).isEqualTo(BrokerSettings.DEFAULTS);
        assertThat(settings.node().cleaner()).isEqualTo(CleanerSettings.DEFAULTS);
    }

    @Test
    void electionsAndTheScrubFollowTheirSettings() {
        ServerSettings tuned = read(
                "leader.imbalance.check.interval.seconds=5",
                "unclean.leader.election.enable=true",
                "log.scrub.bytes.per.second=0");
        ServerSettings off = read("leader.imbalance.check.interval.seconds=5", "auto.leader.rebalance.enable=false");

        assertThat(tuned.node().controller().rebalanceIntervalMs()).isEqualTo(5_000);
        assertThat(tuned.node().controller().file()).containsEntry("unclean.leader.election.enable", "true");
        assertThat(tuned.node().store().scrubBytesPerSecond()).isZero();
        assertThat(tuned.withoutEffect()).isEmpty();
        assertThat(off.node().controller().file()).containsEntry("auto.leader.rebalance.enable", "false");
    }

    @Test
    void groupsFollowKafkasSettings() {
        ServerSettings tuned = read(
                "group.min.session.timeout.ms=1",
                "group.max.session.timeout.ms=2",
                "group.consumer.session.timeout.ms=30",
                "group.consumer.heartbeat.interval.ms=4",
                "group.initial.rebalance.delay.ms=5",
                "group.max.size=6",
                "offset.metadata.max.bytes=7",
                "offsets.retention.minutes=8",
                "offsets.retention.check.interval.ms=9",
                "offsets.topic.num.partitions=10",
                "offsets.topic.replication.factor=11");

        assertThat(tuned.node().groups()).isEqualTo(new GroupSettings(1, 2, 30, 4, 5, 6, 7, 480_000, 9));
        assertThat(tuned.node().controller().file())
                .containsEntry("offsets.topic.num.partitions", "10")
                .containsEntry("offsets.topic.replication.factor", "11");
        assertThat(tuned.withoutEffect()).isEmpty();
        assertThat(read().node().groups()).isEqualTo(GroupSettings.DEFAULTS);
    }

    @Test
    void openingOnePortLeavesTheOthersOnLoopback() {
        ServerSettings settings = read("listeners=PLAINTEXT://:9092", "advertised.listeners=PLAINTEXT://edge:443");

        assertThat(settings.ports().values())
                .filteredOn(address -> !address.host().equals("127.0.0.1"))
                .containsExactly(new Address("0.0.0.0", 9092));
    }

    @Test
    void listenersAreAdvertisedAsKafkaDoes() {
        ServerSettings settings = read(
                "node.id=2",
                VOTERS,
                "controller.listener.names=peers",
                "listeners=inside://[::1]:2, Outside://0.0.0.0:3 ,PEERS://:1",
                "advertised.listeners=OUTSIDE://edge:443",
                "listener.security.protocol.map=INSIDE:plaintext,OUTSIDE:PLAINTEXT,SSL:SSL",
                "grpc.listener=:4",
                "grpc.advertised.listener=edge:444",
                "broker.rack=r1");

        assertThat(settings.node().peerListener()).isEqualTo(new Address("0.0.0.0", 1));
        assertThat(settings.kafka().listeners())
                .isEqualTo(Map.of("INSIDE", new Address("::1", 2), "OUTSIDE", new Address("0.0.0.0", 3)));
        assertThat(settings.node().endpoints())
                .isEqualTo(new Endpoints(
                        new Address("b", 1),
                        new Address("edge", 444),
                        Map.of("INSIDE", new Address("::1", 2), "OUTSIDE", new Address("edge", 443)),
                        "r1"));
    }

    @Test
    void aControllerAloneServesNoClients() {
        ServerSettings settings = read("node.id=1", VOTERS, "process.roles=Controller", "listeners=CONTROLLER://a:1");

        assertThat(settings.node().endpoints()).isNull();
        assertThat(settings.ports()).containsOnlyKeys("HTTP", "peers");
    }

    @Test
    void aBrokerAloneIsReachedAtItsOwnPeerPort() {
        ServerSettings settings =
                read("node.id=4", VOTERS, "process.roles=broker", "listeners=PLAINTEXT://d:2,CONTROLLER://d:1");

        assertThat(settings.node().endpoints().peer()).isEqualTo(new Address("d", 1));
        assertThat(settings.node().raft().voters()).containsOnlyKeys(1, 2, 3);
    }

    @Test
    void kafkasNamesReachTheirCounterparts() {
        ServerSettings settings = read(
                "num.partitions=6",
                "default.replication.factor=2",
                "broker.heartbeat.interval.ms=300",
                "broker.session.timeout.ms=9000",
                "replica.lag.time.max.ms=30000",
                "socket.request.max.bytes=1000",
                "auto.create.topics.enable=TRUE",
                "log.durability=Replicated",
                "message.max.bytes=500");

        assertThat(settings.node().controller().heartbeatMs()).isEqualTo(300);
        assertThat(settings.node().controller().leaseMs()).isEqualTo(9000);
        assertThat(settings.node().broker().replicaLagMs()).isEqualTo(30_000);
        assertThat(settings.kafka().maxRequestBytes()).isEqualTo(1000);
        assertThat(settings.node().controller().file())
                .containsEntry("auto.create.topics.enable", "true")
                .containsEntry("num.partitions", "6")
                .containsEntry("durability", "replicated")
                .containsEntry("max.message.bytes", "500")
                .doesNotContainKeys("log.durability", "node.id");
    }

    @Test
    void aSingleNodeKafkaFileCarriesOverAndWhatHasNoEffectIsListed() {
        ServerSettings settings = read(
                "controller.quorum.bootstrap.servers=localhost:9093",
                "listeners=PLAINTEXT://:9092,CONTROLLER://:9093",
                "advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093",
                "security.inter.broker.protocol=PLAINTEXT",
                "listener.name.plaintext.max.connections=5",
                "num.io.threads=8",
                "log.flush.interval.messages=1");

        assertThat(settings.node().raft().voters()).isEqualTo(Map.of(1, new Address("localhost", 9093)));
        assertThat(settings.withoutEffect())
                .containsExactly(
                        "controller.quorum.bootstrap.servers",
                        "listener.name.plaintext.max.connections",
                        "log.flush.interval.messages",
                        "num.io.threads",
                        "security.inter.broker.protocol");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            num.partition=6                                       | num.partition='6' (from test): no such setting; did you mean num.partitions?
            NODE.ID=6                                             | did you mean node.id?
            durability=synced                                     | did you mean log.durability?
            num.partitions=0                                      | num.partitions='0' (from test): give a whole number from 1
            num.partitions=100001                                 | from 1 to 100000
            default.replication.factor=17                         | from 1 to 16
            node.id=99999999999999999999                          | give a whole number
            log.retention.hours=0                                 | from 1 to 2147483647, or -1
            log.cleaner.min.compaction.lag.ms=2;log.cleaner.max.compaction.lag.ms=1 | is above max.compaction.lag.ms
            log.durability=fast                                   | synced
            auto.create.topics.enable=yes                         | give true or false
            process.roles=broker,zookeeper                        | give broker, controller or both
            log.dirs=/a,/b                                        | give one folder
            log.dirs=                                             | give a folder
            log.dirs=~/data                                       | write the path out
            log.journal.bytes=10000000                            | such as 9437184
            controller.quorum.voters=                             | give id@host:port
            controller.quorum.voters=a:1                          | write each entry as id@host:port
            controller.quorum.voters=1@a:1,1@b:1                  | list 1 only once
            controller.quorum.voters=1@a:1,2@a:1                  | an address of its own
            controller.quorum.voters=1@0.0.0.0:1                  | a host that others can connect to
            controller.quorum.voters=1@a:1,2@b:1                  | node.id=1 (the default): give each node
            controller.quorum.voters=2@a:1                        | node 1 is not listed
            controller.quorum.voters=1@a:1;listeners=PLAINTEXT://a:2 | add CONTROLLER://host:port
            controller.quorum.bootstrap.servers=a:1,b:1           | controller.quorum.voters instead
            node.id=1;process.roles=broker                        | controller.quorum.voters is not set
            node.id=1;process.roles=broker;controller.quorum.voters=1@a:1 | node 1 is a voter
            process.roles=controller;listeners=PLAINTEXT://a:1,CONTROLLER://a:2 | keep only CONTROLLER
            listeners=a:1                                         | NAME://host:port
            listeners=PLAINTEXT://a:70000                         | a port from 1 to 65535
            listeners=INSIDE://a:1                                | add INSIDE:PLAINTEXT
            advertised.listeners=OUTSIDE://a:1                    | nothing listens as OUTSIDE
            advertised.listeners=PLAINTEXT://0.0.0.0:1            | a host that others can connect to
            http.listener=http://a:1                              | host:port
            grpc.listener=127.0.0.1:9092                          | port 9092 is also that of listener PLAINTEXT
            broker.heartbeat.interval.ms=2000                     | at most half of broker.session.timeout.ms
            listeners=SSL://a:1                                   | asks for SSL
            listener.security.protocol.map=CONTROLLER:SASL_SSL    | listener CONTROLLER asks for SASL_SSL
            ssl.client.auth=required                              | never ignored
            listener.name.a.sasl.enabled.mechanisms=PLAIN         | never ignored
            authorizer.class.name=Standard                        | never ignored
            super.users=User:root                                 | never ignored
            security.inter.broker.protocol=SSL                    | never ignored
            delete.topic.enable=false                             | never ignored
            """)
    void aBadSettingGetsOneLineWithItsCure(String settings, String expected) {
        assertThatThrownBy(() -> read(settings.split(";", -1)))
                .isInstanceOf(InvalidSettings.class)
                .message()
                .contains(expected)
                .hasLineCount(1);
    }

    @Test
    void allProblemsAreReportedTogetherAndSecretsAreNotShown() {
        assertThatThrownBy(() -> read(
                        "node.id=x\ny", "listeners=SSL://a:1", "ssl.key.password=hunter2", "keystore.pasword=hunter2"))
                .message()
                .hasLineCount(4)
                .contains("node.id='x\\ny'", "listeners=", "ssl.key.password", "keystore.pasword")
                .doesNotContain("hunter2");
    }

    @Property(seed = "1", tries = 500)
    void anyValueIsAcceptedOrExplained(@ForAll("names") String name, @ForAll("texts") String value) {
        Throwable thrown = catchThrowable(() -> read(name + "=" + value));

        if (thrown != null) {
            assertThat(thrown).isInstanceOf(InvalidSettings.class);
            assertThat(thrown.getMessage().lines()).allMatch(line -> line.matches("[a-z0-9.]+[= ]\\P{Cntrl}*"));
        }
    }

    @Provide
    Arbitrary<String> names() {
        return Arbitraries.of(Settings.ALL).map(Setting::brokerName);
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of(
                        "1",
                        "0",
                        "-",
                        "@",
                        ":",
                        "://",
                        ",",
                        "[",
                        "]",
                        " ",
                        "\n",
                        "\0",
                        "a",
                        "PLAINTEXT",
                        "CONTROLLER",
                        "broker",
                        "2147483648")
                .list()
                .ofMaxSize(7)
                .map(parts -> String.join("", parts));
    }

    private static ServerSettings read(String... lines) {
        Map<String, String> values = Arrays.stream(lines)
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        return ServerSettings.from(new GivenSettings().values(values, "test"));
    }
}
