package dev.synod.app;

/** The exit codes, which all commands share. */
enum Exit {
  OK(0),
  FAILED(1),
  BAD_INPUT(2),
  NO_ANSWER(3);

  private final int code;

  Exit(int code) {
    this.code = code;
  }

  static Exit okIf(boolean well) {
    return well ? OK : FAILED;
  }

  int code() {
    return code;
  }
}
