package dev.synod.internal.events;

import dev.synod.internal.protocol.Codec;
import dev.synod.machine.Emitted;
import java.lang.invoke.MethodType;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.Outlet;
import org.apache.pekko.stream.SourceShape;
import org.apache.pekko.stream.stage.AbstractOutHandler;
import org.apache.pekko.stream.stage.AsyncCallback;
import org.apache.pekko.stream.stage.GraphStage;
import org.apache.pekko.stream.stage.GraphStageLogic;
import org.jspecify.annotations.Nullable;

/** An {@link EventReader} as a stream. Each run is a reader of its own, from the same offset. */
final class EventSource<E> extends GraphStage<SourceShape<Emitted<E>>> {
  private final Outlet<Emitted<E>> out = Outlet.create("events");
  private final SourceShape<Emitted<E>> shape = SourceShape.of(out);
  private final MachineEvents events;
  private final Class<E> type;
  private final long start;

  @SuppressWarnings("unchecked") // long.class is a Class<Long>, of which no Long is an instance.
  EventSource(MachineEvents events, Class<E> type, long start) {
    this.events = events;
    this.type = (Class<E>) MethodType.methodType(type).wrap().returnType();
    this.start = start;
  }

  @Override
  public SourceShape<Emitted<E>> shape() {
    return shape;
  }

  @Override
  public GraphStageLogic createLogic(Attributes attributes) {
    return new Logic();
  }

  private final class Logic extends GraphStageLogic implements EventReader.Listener {
    private final AsyncCallback<Page> arrived = createAsyncCallback(this::uponPage);
    private final AsyncCallback<RuntimeException> ended = createAsyncCallback(this::failStage);
    private @Nullable EventReader reader;
    private @Nullable Page page;
    private long offset = start;

    Logic() {
      super(shape);
      setHandler(
          out,
          new AbstractOutHandler() {
            @Override
            public void onPull() {
              pushNext();
            }
          });
    }

    @Override
    public void preStart() {
      reader = events.open(this);
      reader.want(offset);
    }

    @Override
    public void page(Page next) {
      arrived.invoke(next);
    }

    @Override
    public void failed(RuntimeException cause) {
      ended.invoke(cause);
    }

    @Override
    public void postStop() {
      if (reader != null) {
        reader.close();
      }
    }

    private void uponPage(Page next) {
      page = next;
      pushNext();
    }

    private void pushNext() {
      while (page != null && reader != null && isAvailable(out)) {
        Object event = read(page, ++offset);
        if (offset == page.last()) {
          page = null;
          reader.want(offset);
        }
        if (type.isInstance(event)) {
          push(out, new Emitted<>(offset, type.cast(event)));
        }
      }
    }

    private Object read(Page from, long at) {
      try {
        return from.event(at);
      } catch (Codec.Failure e) {
        throw new IllegalStateException(
            "This node cannot read event %d of \"%s\". %s"
                .formatted(at, events.machine, e.getMessage()),
            e);
      }
    }
  }
}
