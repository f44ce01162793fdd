package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.settings.ClusterSettings.Values;
import dev.millrace.metadata.state.CommittedMetadata;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.server.settings.GivenSettings;
import dev.millrace.server.settings.ServerSettings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LiveSettingsTest {
    private static final String SCRUB = "log.scrub.bytes.per.second";

    private final CommittedMetadata metadata = new CommittedMetadata();
    private final LiveSettings live = new LiveSettings(
            ServerSettings.from(new GivenSettings().values(Map.of(SCRUB, "1", "log.cleaner.backoff.ms", "7"), "test"))
                    .node(),
            metadata);

    @Test
    void aPartHearsOfEachValueThatHoldsOnItsNodeAndOfNoOther() {
        List<Long> rates = new ArrayList<>();
        live.followScrubRate(rates::add);

        commit(Records.nodeDefaultsSet(Map.of(SCRUB, "2")));
        commit(Records.brokerSettingsSet(1, new Values(Map.of(SCRUB, "3"), Map.of())));
        commit(Records.brokerSettingsSet(2, new Values(Map.of(SCRUB, "4"), Map.of())));
        commit(Records.nodeDefaultsSet(Map.of()));
        commit(Records.brokerSettingsSet(1, new Values(Map.of(), Map.of())));

        assertThat(rates).containsExactly(2L, 3L, 1L);
    }

    @Test
    void theCleanerKeepsWhatIsNotSetAndTakesKafkasEndlessRate() {
        List<CleanerSettings> heard = new ArrayList<>();
        live.followCleaner(heard::add);

        commit(Records.nodeDefaultsSet(Map.of("log.cleaner.io.max.bytes.per.second", "1.7976931348623157E308")));

        assertThat(heard).containsExactly(new CleanerSettings(true, Long.MAX_VALUE, 64 << 20, 7));
    }

    private void commit(MetadataRecord record) {
        metadata.apply(Records.pack(List.of(record)));
        metadata.publish(metadata.image().end() + 1);
    }
}
