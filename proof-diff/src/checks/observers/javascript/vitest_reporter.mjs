// Marks the tests that pass by failing, since Vitest's JSON shows them as any other pass.

export default class {
  /** @param {{ options: { fails?: boolean }, meta(): Record<string, unknown> }} test */
  onTestCaseResult(test) {
    if (test.options.fails) test.meta().proofdiffFailing = true;
  }
}
