/* Non-maximum suppression. A group is one class of one image. Its boxes are ranked by counting, and then swept
 * greedily, either against the boxes kept so far or with a mask of all overlaps that was made in parallel. */
enum {
    NMS_BOXES,
    NMS_SCORES,
    NMS_THRESHOLDS,
    NMS_SELECTED,
    NMS_SIZE,
};

struct nms {
    long long images, classes, boxes, most;
};

struct nms_arguments {
    struct nms problem;
    long long groups, most;                              /* `most` is no more than the boxes */
    long long words;                                     /* in a row of the mask; 0 with no mask */
    long long passing, order, counts, kept, gone, masks; /* where these begin in the workspace, in words */
    int set;                                             /* of inputs */
    unsigned seed;
};

#ifdef SHOAL_KERNEL
#define BOXES (arguments.problem.boxes)
#define BOXES_OF(group) ((const float *)buffers.tensors[NMS_BOXES] + (group) / arguments.problem.classes * BOXES * 4)
#define SCORES_OF(group) ((const float *)buffers.tensors[NMS_SCORES] + (group)*BOXES)
#define MOST_OVERLAP (((const float *)buffers.tensors[NMS_THRESHOLDS])[0])
#define LEAST_SCORE (((const float *)buffers.tensors[NMS_THRESHOLDS])[1])
#define PART(name, index) ((int *)buffers.workspace + arguments.name + (index))

SHOAL_FUNCTION float lower(float a, float b)
{
    return a < b ? a : b;
}

SHOAL_FUNCTION float higher(float a, float b)
{
    return a > b ? a : b;
}

/* A box is two opposite corners, in either order. */
SHOAL_FUNCTION int overlaps(const float *a, const float *b, float most)
{
    float shared = 1, areas[2] = {1, 1};
    for (int axis = 0; axis < 2; axis++) {
        float a_from = lower(a[axis], a[axis + 2]), a_to = higher(a[axis], a[axis + 2]);
        float b_from = lower(b[axis], b[axis + 2]), b_to = higher(b[axis], b[axis + 2]);
        shared *= higher(0, lower(a_to, b_to) - higher(a_from, b_from));
        areas[0] *= a_to - a_from;
        areas[1] *= b_to - b_from;
    }
    return shared > most * (areas[0] + areas[1] - shared);
}

SHOAL_FUNCTION int precedes(float score, long long box, float other_score, long long other)
{
    return (score > other_score) | ((score == other_score) & (box < other));
}

SHOAL_KERNEL(rank, struct nms_arguments)
{
    const long long tiles = (BOXES + TILE - 1) / TILE;
    SHOAL_EACH (item, arguments.groups * tiles) {
        const long long group = item / tiles, first = item % tiles * TILE;
        const float *scores = SCORES_OF(group);
        const float least = LEAST_SCORE;
        float own[TILE];
        int ranks[TILE] = {0}, passing = 0, wanted = first == 0;
        for (int i = 0; i < TILE; i++) {
            own[i] = first + i < BOXES ? scores[first + i] : least;
            wanted |= own[i] > least;
        }
        for (long long other = 0; wanted && other < BOXES; other++) {
            passing += scores[other] > least;
            for (int i = 0; i < TILE; i++)
                ranks[i] += precedes(scores[other], other, own[i], first + i);
        }
        for (int i = 0; i < TILE; i++)
            if (own[i] > least)
                *PART(order, group * BOXES + ranks[i]) = (int)first + i;
        if (first == 0)
            *PART(passing, group) = passing;
    }
}

SHOAL_KERNEL(mask, struct nms_arguments)
{
    SHOAL_EACH (item, arguments.groups * BOXES * arguments.words) {
        const long long word = item % arguments.words, own = item / arguments.words % BOXES,
                        group = item / arguments.words / BOXES;
        const int *order = PART(order, group * BOXES);
        const int passing = *PART(passing, group);
        const float *boxes = BOXES_OF(group);
        unsigned bits = 0;
        for (long long other = word * 32 > own ? word * 32 : own + 1; other < word * 32 + 32 && other < passing;
             other++)
            bits |= (unsigned)overlaps(boxes + order[own] * 4LL, boxes + order[other] * 4LL, MOST_OVERLAP)
                    << other % 32;
        *PART(masks, item) = (int)bits;
    }
}

SHOAL_KERNEL(sweep, struct nms_arguments)
{
    SHOAL_EACH (group, arguments.groups) {
        const int *order = PART(order, group * BOXES);
        const float *boxes = BOXES_OF(group);
        int *kept = PART(kept, group * arguments.most), *gone = PART(gone, group * arguments.words);
        int count = 0;
        for (long long word = 0; word < arguments.words; word++)
            gone[word] = 0;
        for (int at = 0; at < *PART(passing, group) && count < arguments.most; at++) {
            int suppressed = arguments.words > 0 && ((unsigned)gone[at / 32] >> at % 32 & 1);
            for (int i = 0; arguments.words == 0 && !suppressed && i < count; i++)
                suppressed = overlaps(boxes + kept[i] * 4LL, boxes + order[at] * 4LL, MOST_OVERLAP);
            if (suppressed)
                continue;
            kept[count++] = order[at];
            for (long long word = at / 32; word < arguments.words; word++)
                gone[word] |= *PART(masks, (group * BOXES + at) * arguments.words + word);
        }
        *PART(counts, group) = count;
    }
}

SHOAL_KERNEL(gather, struct nms_arguments)
{
    SHOAL_EACH (group, arguments.groups) {
        long long row = 0;
        for (long long earlier = 0; earlier < group; earlier++)
            row += *PART(counts, earlier);
        for (int i = 0; i < *PART(counts, group); i++, row++) {
            int *selected = (int *)buffers.tensors[NMS_SELECTED] + row * 3;
            selected[0] = (int)(group / arguments.problem.classes);
            selected[1] = (int)(group % arguments.problem.classes);
            selected[2] = *PART(kept, group * arguments.most + i);
        }
        if (group == arguments.groups - 1)
            *(int *)buffers.tensors[NMS_SIZE] = (int)row;
    }
}

/* Each group fills rows of its own, by looking for the next best box again and again. A row that is left over gets -1.
 */
SHOAL_KERNEL(reference_select, struct nms_arguments)
{
    SHOAL_EACH (group, arguments.groups) {
        double *rows = (double *)buffers.tensors[NMS_SELECTED] + group * arguments.most * 3;
        const float *scores = SCORES_OF(group), *boxes = BOXES_OF(group);
        long long count = 0;
        for (long long last = -1, best = 0; count < arguments.most; last = best) {
            best = -1;
            for (long long box = 0; box < BOXES; box++)
                if (scores[box] > LEAST_SCORE && (last < 0 || precedes(scores[last], last, scores[box], box)) &&
                    (best < 0 || scores[box] > scores[best]))
                    best = box;
            if (best < 0)
                break;
            int suppressed = 0;
            for (long long i = 0; i < count; i++)
                suppressed |= overlaps(boxes + (long long)rows[i * 3 + 2] * 4, boxes + best * 4, MOST_OVERLAP);
            if (!suppressed)
                rows[count++ * 3 + 2] = (double)best;
        }
        for (; count < arguments.most; count++)
            rows[count * 3 + 2] = -1;
    }
}

SHOAL_KERNEL(reference_close_up, struct nms_arguments)
{
    double *rows = (double *)buffers.tensors[NMS_SELECTED];
    SHOAL_EACH (once, 1) {
        long long count = 0;
        for (long long row = 0; row < arguments.groups * arguments.most; row++) {
            const long long group = row / arguments.most, image = group / arguments.problem.classes;
            if (rows[row * 3 + 2] < 0)
                continue;
            rows[count * 3] = (double)image;
            rows[count * 3 + 1] = (double)(group % arguments.problem.classes);
            rows[count++ * 3 + 2] = rows[row * 3 + 2];
        }
        *(int *)buffers.tensors[NMS_SIZE] = (int)count;
    }
}

/* Clusters; no score that passes; boxes apart from each other; or one box many times. Corners are small whole numbers,
 * so every device finds the same overlaps, and scores have ties. */
SHOAL_KERNEL(inputs, struct nms_arguments)
{
    SHOAL_EACH (i, arguments.groups * BOXES) {
        unsigned bits = shoal_random(arguments.seed, i);
        float score = (float)(bits >> 24) / 256;
        ((float *)buffers.tensors[NMS_SCORES])[i] = arguments.set == 1   ? score / 2
                                                    : arguments.set == 2 ? score + 1
                                                                         : score;
        if (i == 0)
            ((float *)buffers.tensors[NMS_THRESHOLDS])[0] = ((float *)buffers.tensors[NMS_THRESHOLDS])[1] = 0.5F;
        float *box = (float *)buffers.tensors[NMS_BOXES] + i * 4;
        for (int axis = 0; axis < 2 && i < arguments.problem.images * BOXES; axis++) {
            unsigned own = shoal_random(~arguments.seed, 2 * i + axis);
            long long cell = axis ? i % BOXES % 4096 : i % BOXES / 4096;
            float from = arguments.set == 2   ? (float)cell * 2
                         : arguments.set == 3 ? 7
                                              : (float)(own % 6 * 64 + (own >> 8 & 15));
            float length = arguments.set >= 2 ? 1 : (float)(32 + (own >> 16 & 15));
            int flip = own >> 31 ? 2 : 0;
            box[axis + flip] = from;
            box[axis + 2 - flip] = from + length;
        }
    }
}
#endif
