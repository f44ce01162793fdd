package dev.millrace.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.grpc.Status;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CallTest {
    private final Simulation sim = new Simulation(1);
    private final Machine node = sim.addMachine("node");
    private final ScriptedTransport<FetchResponse> transport = new ScriptedTransport<>();

    @Test
    void aBrokenInvariantStopsTheNode() {
        var broken = new BrokenInvariant("2 is not 3");
        assertThatThrownBy(() -> {
                    node.run(() -> transport.start(node.loop(), call -> {
                        throw broken;
                    }));
                    sim.runFor(1);
                })
                .hasRootCause(broken);
    }

    @Test
    void bytesThatAreNoRequestAreRefusedAndReleased() {
        ByteBuf garbage = Unpooled.wrappedBuffer(new byte[] {10, 100, 1});
        node.run(() -> transport
                .start(
                        node.loop(),
                        call -> call.onRequest(bytes -> RequestBytes.parse(bytes, FetchRequest.getDefaultInstance())))
                .onMessage(garbage));
        assertThat(transport.status.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        assertThat(garbage.refCnt()).isZero();
    }

    @Test
    void aCancelledCallEndsOnceAndSendsNothingMore() {
        var ends = new AtomicInteger();
        node.run(() -> {
            Call<FetchResponse> call = transport.start(node.loop(), started -> started.onEnd(ends::incrementAndGet));
            call.onCancel();
            call.finish(FetchResponse.getDefaultInstance());
        });
        assertThat(ends).hasValue(1);
        assertThat(transport.sent).isEmpty();
    }

    @Test
    void aFullDiskIsAnExhaustedResourceThatIsWorthRetrying() {
        node.run(() -> transport.start(node.loop(), call -> call.fail(ErrorCode.DISK_FULL.because("no room"), false)));

        assertThat(transport.status.getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
        assertThat(transport.status.getDescription()).isEqualTo("no room");
        assertThat(transport.error.getRetriable()).isTrue();
    }

    @Test
    void aFullIntakeReadsNoRequestUntilOthersAreAnswered() {
        var intake = new Intake(node.loop(), new SimpleMeterRegistry());
        intake.take(Intake.UNANSWERED_BYTES_MAX);
        node.run(() -> transport.start(node.loop(), intake::admit));
        sim.runFor(100);
        assertThat(transport.requested).isZero();
        node.run(() -> intake.giveBack(1));
        sim.runFor(100);
        assertThat(transport.requested).isOne();
    }
}
