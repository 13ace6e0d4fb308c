package dev.synod.app.example;

import dev.synod.app.example.Seats.Json;
import dev.synod.machine.Applied;
import dev.synod.machine.StreamingStateMachine;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/** Keeps documents by title, and replies with their number. Each is a piece of the snapshot. */
final class Library
    implements StreamingStateMachine<Library.Shelf, Library.Document, Integer, Library.Document> {
  record Document(String title, String text) implements Json {}

  record Shelf(Map<String, Document> byTitle) implements Json {}

  @Override
  public Shelf emptyState() {
    return new Shelf(new HashMap<>());
  }

  @Override
  public Applied<Shelf, Integer> apply(Shelf shelf, Document document) {
    return Applied.of(addPiece(shelf, document), shelf.byTitle().size());
  }

  @Override
  public Iterator<Document> pieces(Shelf shelf) {
    return shelf.byTitle().values().iterator();
  }

  @Override
  public Shelf addPiece(Shelf shelf, Document document) {
    shelf.byTitle().put(document.title(), document);
    return shelf;
  }
}
