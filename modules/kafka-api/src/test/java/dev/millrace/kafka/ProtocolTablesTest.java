package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The tables that are spelt out to save start-up time, against the codec's own. */
class ProtocolTablesTest {
    @ParameterizedTest
    @EnumSource
    void servesTheStableVersionsOfKafka(Api api) {
        ApiKeys reference = ApiKeys.forId(api.key);
        assertThat(api.title).isEqualTo(reference.name);
        assertThat(api.minVersion).isEqualTo(api == Api.OFFSET_COMMIT ? 1 : reference.oldestVersion());
        assertThat(api.maxVersion).isEqualTo(reference.latestVersion(false));
        for (short version = api.minVersion; version <= api.maxVersion; version++) {
            assertThat(api.requestHeaderHasTags(version)).isEqualTo(reference.requestHeaderVersion(version) == 2);
            assertThat(api.responseHeaderHasTags(version)).isEqualTo(reference.responseHeaderVersion(version) == 1);
        }
    }

    @Test
    void errorsHaveKafkasCodes() {
        for (KafkaError error : KafkaError.values()) {
            assertThat(Errors.forCode(error.code).name()).isEqualTo(error.name());
        }
    }

    @Test
    void clientsRetryEveryUnknownOutcome() {
        for (ErrorCode code : ErrorCode.values()) {
            Errors error = Errors.forCode(KafkaError.ofUnknownOutcome(code.because("")).code);
            assertThat(error).isIn(Errors.REQUEST_TIMED_OUT, Errors.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
            assertThat(error.exception()).isInstanceOf(RetriableException.class);
        }
    }

    @Test
    void theManualListsEveryApiWithItsVersions() throws IOException {
        String manual = Files.readString(Path.of(System.getProperty("millrace.home"), "docs", "kafka.md"));
        for (Api api : Api.values()) {
            String versions = api.minVersion + (api.maxVersion > api.minVersion ? "-" + api.maxVersion : "");
            assertThat(manual).contains("| " + api.title + " | " + versions + " |");
        }
    }
}
