package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.metadata.settings.Described;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.Layer.Source;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Link;
import java.util.Collections;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicSettingsTest {
    @Test
    void everyDefaultIsValidAndEveryNameFindsItsSetting() {
        for (Setting<?> setting : Settings.ALL) {
            if (setting.defaultValue() != null) {
                assertThat(setting.validate("x", setting.defaultValue()).value())
                        .isEqualTo(setting.defaultValue());
            }
            assertThat(Holder.find(setting.key())).contains(setting);
            assertThat(Holder.find(setting.brokerName())).contains(setting);
        }
    }

    @Test
    void valuesAreKeptInTheirStandardSpelling() {
        var given = Map.of("cleanup.policy", "compact, delete", "preallocate", "TRUE", "retention.ms", " +010 ");
        assertThat(Holder.TOPIC.validate(given).value())
                .isEqualTo(Map.of("cleanup.policy", "compact,delete", "preallocate", "true", "retention.ms", "10"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            retention.ms              | soon       | retention.ms must be a whole number of at least -1, not 'soon'
            segment.bytes             | 4294967296 | from 1048576 to 2147483647
            durability                | fast       | one of synced, replicated
            cleanup.policy            | shred      | any of compact, delete
            compression.gzip.level    | 0          | from 1 to 9, or -1
            min.cleanable.dirty.ratio | NaN        | from 0 to 1
            RETENTION.MS              | 1          | did you mean retention.ms?
            retension.ms              | 1          | did you mean retention.ms?
            message.max.bytes         | 1          | did you mean max.message.bytes?
            """)
    void aBadSettingIsRefusedWithItsCause(String name, String value, String cause) {
        Failure failure = Holder.TOPIC.validate(Map.of(name, value)).failure();
        assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_SETTING);
        assertThat(failure.message()).contains(cause);
    }

    @Test
    void aMissingValueIsRefusedAndAWildNameGetsNoGuess() {
        assertThat(Holder.TOPIC
                        .validate(Collections.singletonMap("durability", null))
                        .failure()
                        .message())
                .contains("needs a value");
        assertThat(Holder.TOPIC.validate(Map.of("zzz\nzzz", "1")).failure().message())
                .isEqualTo("Unknown topic setting 'zzz\\nzzz'");
    }

    @Test
    void aTopicsOwnValuesComeBeforeTheClustersAndTheDefaults() {
        var settings = new TopicSettings(
                Map.of("durability", "replicated"), Map.of(), Map.of("durability", "synced", "max.message.bytes", "5"));
        assertThat(settings.isSynced()).isFalse();
        assertThat(settings.maxBatchBytes()).isEqualTo(5);
        assertThat(Described.ofTopic(settings, 5))
                .extracting(Described::name, Described::value, Described::source)
                .contains(
                        tuple("durability", "replicated", Source.TOPIC),
                        tuple("max.message.bytes", "5", Source.FILE),
                        tuple("min.insync.replicas", "3", Source.DEFAULT));
    }

    @Test
    void noTopicTakesABatchThatWouldNotFitInAFrameToAFollower() {
        var settings = new TopicSettings(Map.of("max.message.bytes", "2147483647"), Map.of(), Map.of());
        assertThat(settings.maxBatchBytes()).isEqualTo(100 << 20).isLessThan(Link.FRAME_BYTES_MAX);
    }

    @Test
    void theClustersMinimumIsrNeverExceedsATopicsReplicas() {
        assertThat(new TopicSettings(Map.of(), Map.of(), Map.of("min.insync.replicas", "2")).minInSyncReplicas(1))
                .isEqualTo(1);
    }
}
