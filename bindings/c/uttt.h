/* uttt: the rules of Ultimate Tic-Tac-Toe, and trained bots.
 *
 * - A square is a number from 0 to 80, row by row from a1. Text is UTF-8, and ends with a zero.
 * - A function that fails returns NULL, false or -1, and uttt_last_error() says why. A NULL handle is such a failure.
 * - Free each handle once, with its own function, which also takes NULL.
 * - Handles may move between threads. One thread at a time may use a bot, or change a game.
 */

#ifndef UTTT_H
#define UTTT_H

/* cbindgen writes this file from src/. To renew it, run `UPDATE_HEADER=1 cargo test` here. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An exact result for the side to move.
enum UtttProof
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Nothing is proven.
  UTTT_PROOF_NONE,
  // It wins.
  UTTT_PROOF_WIN,
  // It draws.
  UTTT_PROOF_DRAW,
  // It loses.
  UTTT_PROOF_LOSS,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum UtttProof UtttProof;
#else
typedef uint8_t UtttProof;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Who has a square or the turn, or how a board or the game has ended.
enum UtttMark
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Nobody, or not yet.
  UTTT_MARK_NONE,
  // X, who moves first.
  UTTT_MARK_X,
  // O.
  UTTT_MARK_O,
  // A draw.
  UTTT_MARK_DRAW,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum UtttMark UtttMark;
#else
typedef uint8_t UtttMark;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A player. It keeps its search from move to move within a game.
typedef struct UtttBot UtttBot;

// A game: its rules, its start and its moves.
typedef struct UtttGame UtttGame;

// A flag that ends the searches which were given it. Any thread may raise it, before them or while they run.
typedef struct UtttStop UtttStop;

// Moves in order.
typedef struct UtttLine {
  // Their number.
  uint8_t length;
  // The first `length` of these.
  uint8_t squares[81];
} UtttLine;

// A move that a search weighed. A number that the player does not know is negative.
typedef struct UtttCandidate {
  // Its square.
  uint8_t square;
  // The exact result after it.
  UtttProof proof;
  // The chances of a win, a draw and a loss after it, for the side that makes it.
  float wdl[3];
  // The network's probability for it.
  float prior;
  // The simulations that began with it.
  int64_t visits;
} UtttCandidate;

// A bot's move with its reasons.
typedef struct UtttAnalysis {
  // The square to play.
  uint8_t best_move;
  // The exact result.
  UtttProof proof;
  // The chances of a win, a draw and a loss for the side to move. They are negative if the player has none.
  float wdl[3];
  // The nodes or simulations spent.
  uint64_t nodes;
  // The depth that the search reached.
  uint32_t depth;
  // The moves that the player expects from both sides, starting with its own.
  struct UtttLine main_line;
  // The number of moves that it weighed.
  uint8_t candidate_count;
  // Those moves, the best first.
  struct UtttCandidate candidates[81];
} UtttAnalysis;

// How a game stands. Squares and boards go row by row.
typedef struct UtttState {
  // The side to move.
  UtttMark turn;
  // How the game has ended.
  UtttMark outcome;
  // The mark on each square.
  UtttMark squares[81];
  // How each board has ended.
  UtttMark boards[9];
  // Whether each square may be played.
  bool legal[81];
  // The moves so far.
  struct UtttLine moves;
} UtttState;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A player that is named as on the command line: "champion@level=3", "mine.uttt@100ms", "jardinero".
//
// `seed` decides its random choices.
struct UtttBot *uttt_bot_new(const char *player,
                             uint64_t seed);

// The same for the `length` bytes of a model file, which it copies. Only what follows the @ of `player` counts.
struct UtttBot *uttt_bot_from_model(const char *player,
                                    uint64_t seed,
                                    const uint8_t *bytes,
                                    size_t length);

// Frees a bot.
void uttt_bot_free(struct UtttBot *bot);

// Its move in `game`, which must not be over. `stop` may be NULL. A search that is stopped gives its best move so far.
int32_t uttt_bot_choose(struct UtttBot *bot,
                        const struct UtttGame *game,
                        const struct UtttStop *stop);

// The same with its reasons, which fill `analysis`.
bool uttt_bot_analyze(struct UtttBot *bot,
                      const struct UtttGame *game,
                      const struct UtttStop *stop,
                      struct UtttAnalysis *analysis);

// What its user should know, or "". The text lasts until its next search.
//
// A new bot says if the book beside its model is passed over. After a search, it says if its model is for other rules.
const char *uttt_bot_warning(const struct UtttBot *bot);

// A flag that is not raised.
struct UtttStop *uttt_stop_new(void);

// Raises a flag for good.
bool uttt_stop_raise(const struct UtttStop *stop);

// Frees a flag that no search has any more.
void uttt_stop_free(struct UtttStop *stop);

// Why this thread's last failed call failed, or "" if none has. The text lasts until its next failure.
const char *uttt_last_error(void);

// A square's name, such as "e5". The text lasts for good.
const char *uttt_square_name(int32_t square);

// The square of this name.
int32_t uttt_square_by_name(const char *name);

// A game under "standard" or "codingame" `rules`, after `moves` such as "e5 d4" from `position`.
//
// Each may be NULL: for the rules that the moves imply or else the standard ones, for no moves, and for the empty board.
struct UtttGame *uttt_game_new(const char *rules,
                               const char *moves,
                               const char *position);

// A game that goes its own way from here.
struct UtttGame *uttt_game_copy(const struct UtttGame *game);

// Frees a game.
void uttt_game_free(struct UtttGame *game);

// Plays a square. An illegal one fails, and changes nothing.
bool uttt_game_play(struct UtttGame *game, int32_t square);

// Takes back the last move, and returns its square.
int32_t uttt_game_undo(struct UtttGame *game);

// Fills `state`.
bool uttt_game_state(const struct UtttGame *game, struct UtttState *state);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* UTTT_H */
