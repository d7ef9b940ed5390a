# How a paper names and cites what is built in. A field that we could not be sure of is left out.

datasets:  # any other in the catalogue is set in capitals
  {sample: Sample, lolv2: LOL-v2-real, lolv2-syn: LOL-v2-syn, lol-blur: LOL-Blur, mit: FiveK, empa: Empa,
   polyu: PolyU, night: Night, kodak: Kodak}

metrics:  # any other is set in capitals
  {ssim_luma: SSIM-Y, psnr_gtmean: GT-mean PSNR}

variants:  # the words after a variant's name, where they are not its own
  {paper: "", small: small training, rgb: RGB, lol: LOL, upe: UPE, v: V}

# By family. `type` and the fields after it are BibTeX's; `cites` names the family whose paper it shares.
methods:
  input: {name: Input}
  gamma: {name: Gamma}
  dawn:
    name: Dawn
    type: misc
    author: "{The lowlight-toolkit developers}"
    title: lowlight-toolkit
    howpublished: Software
  ii: {name: II, cites: nai2}
  nai2:
    name: NAI2
    type: misc
    author: Liu, Xiaofeng and Gao, Jiabin and Fan, Xin and Liu, Risheng
    title: "{NAI2}: Learning Noise-Aware Illumination Interpolator for Unsupervised Low-Light Image Enhancement"
  progretinex:
    name: Progressive Retinex
    type: inproceedings
    author: Wang, Yang and Cao, Yang and Zha, Zheng-Jun and Zhang, Jing and Xiong, Zhiwei and Zhang, Wei and Wu, Feng
    title: >-
      Progressive {Retinex}: Mutually Reinforced Illumination-Noise Perception Network for Low Light Image Enhancement
    booktitle: &mm ACM International Conference on Multimedia
    year: 2019
    doi: 10.1145/3343031.3350983
  clahe:
    name: CLAHE
    type: incollection
    author: Zuiderveld, Karel
    title: Contrast Limited Adaptive Histogram Equalization
    booktitle: Graphics Gems IV
    publisher: Academic Press
    year: 1994
  lime:
    name: LIME
    type: article
    author: Guo, Xiaojie and Li, Yu and Ling, Haibin
    title: "{LIME}: Low-Light Image Enhancement via Illumination Map Estimation"
    journal: &tip IEEE Transactions on Image Processing
    volume: 26
    number: 2
    pages: 982--993
    year: 2017
  srie:
    name: SRIE
    type: inproceedings
    author: Fu, Xueyang and Zeng, Delu and Huang, Yue and Zhang, Xiao-Ping and Ding, Xinghao
    title: A Weighted Variational Model for Simultaneous Reflectance and Illumination Estimation
    booktitle: &cvpr Conference on Computer Vision and Pattern Recognition (CVPR)
    pages: 2782--2790
    year: 2016
  jiep:
    name: JieP
    type: inproceedings
    author: Cai, Bolun and Xu, Xiangmin and Guo, Kailing and Jia, Kui and Hu, Bin and Tao, Dacheng
    title: A Joint Intrinsic-Extrinsic Prior Model for {Retinex}
    booktitle: &iccv International Conference on Computer Vision (ICCV)
    pages: 4000--4009
    year: 2017
  srrm:
    name: SRRM
    type: article
    author: Li, Mading and Liu, Jiaying and Yang, Wenhan and Sun, Xiaoyan and Guo, Zongming
    title: Structure-Revealing Low-Light Image Enhancement via Robust {Retinex} Model
    journal: *tip
    volume: 27
    number: 6
    pages: 2828--2841
    year: 2018
  npe:
    name: NPE
    type: article
    author: Wang, S. and Zheng, J. and Hu, H.-M. and Li, B.
    title: Naturalness Preserved Enhancement Algorithm for Non-Uniform Illumination Images
    journal: *tip
    volume: 22
    number: 9
    pages: 3538--3548
    year: 2013
  hqec:
    name: HQEC
    type: inproceedings
    author: Zhang, Qing and Yuan, Ganzhao and Xiao, Chunxia and Zhu, Lei and Zheng, Wei-Shi
    title: High-Quality Exposure Correction of Underexposed Photos
    booktitle: *mm
    pages: 582--590
    year: 2018
  retinexdip:
    name: RetinexDIP
    type: article
    author: Zhao, Z. and Xiong, B. and Wang, L. and Ou, Q. and Yu, L. and Kuang, F.
    title: "{RetinexDIP}: A Unified Deep Framework for Low-Light Image Enhancement"
    journal: IEEE Transactions on Circuits and Systems for Video Technology
    volume: 32
    number: 3
    pages: 1076--1088
    year: 2022
  zerodce:
    name: Zero-DCE
    type: inproceedings
    author: Guo, C. and Li, C. and Guo, J. and Loy, C. C. and Hou, J. and Kwong, S. and Cong, R.
    title: Zero-Reference Deep Curve Estimation for Low-Light Image Enhancement
    booktitle: *cvpr
    pages: 1780--1789
    year: 2020
  zerodcepp:
    name: Zero-DCE++
    type: article
    author: Li, Chongyi and Guo, Chunle and Loy, Chen Change
    title: Learning to Enhance Low-Light Image via Zero-Reference Deep Curve Estimation
    journal: IEEE Transactions on Pattern Analysis and Machine Intelligence
    year: 2021
  sci:
    name: SCI
    type: inproceedings
    author: Ma, L. and Ma, T. and Liu, R. and Fan, X. and Luo, Z.
    title: Toward Fast, Flexible, and Robust Low-Light Image Enhancement
    booktitle: *cvpr
    pages: 5637--5646
    year: 2022
  ruas:
    name: RUAS
    type: inproceedings
    author: Liu, R. and Ma, L. and Zhang, J. and Fan, X. and Luo, Z.
    title: Retinex-Inspired Unrolling with Cooperative Prior Architecture Search for Low-Light Image Enhancement
    booktitle: *cvpr
    pages: 10561--10570
    year: 2021
  enlightengan:
    name: EnlightenGAN
    type: article
    author: >-
      Jiang, Y. and Gong, X. and Liu, D. and Cheng, Y. and Fang, C. and Shen, X. and Yang, J. and Zhou, P. and Wang, Z.
    title: "{EnlightenGAN}: Deep Light Enhancement without Paired Supervision"
    journal: *tip
    volume: 30
    pages: 2340--2349
    year: 2021
  pairlie:
    name: PairLIE
    type: inproceedings
    author: Fu, Zhenqi and Yang, Yan and Tu, Xiaotong and Huang, Yue and Ding, Xinghao and Ma, Kai-Kuang
    title: Learning a Simple Low-Light Image Enhancer from Paired Low-Light Instances
    booktitle: *cvpr
    year: 2023
  zeroig:
    name: Zero-IG
    type: inproceedings
    author: Shi, Yiqi and Liu, Duo and Zhang, Liguo and Tian, Ye and Xia, Xuezhi and Fu, Xiaojing
    title: "{ZERO-IG}: Zero-Shot Illumination-Guided Joint Denoising and Adaptive Enhancement for Low-Light Images"
    booktitle: *cvpr
    year: 2024
  ldse:
    name: LDSE
    type: article
    author: Cai, Jianrui and Gu, Shuhang and Zhang, Lei
    title: Learning a Deep Single Image Contrast Enhancer from Multi-Exposure Images
    journal: *tip
    volume: 27
    number: 4
    pages: 2049--2062
    year: 2018
  mbllen:
    name: MBLLEN
    type: inproceedings
    author: Lv, F. and Lu, F. and Wu, J. and Lim, C.
    title: "{MBLLEN}: Low-Light Image/Video Enhancement Using {CNNs}"
    booktitle: &bmvc British Machine Vision Conference (BMVC)
    year: 2018
  retinexnet:
    name: RetinexNet
    type: inproceedings
    author: Wei, Chen and Wang, Wenjing and Yang, Wenhan and Liu, Jiaying
    title: Deep {Retinex} Decomposition for Low-Light Enhancement
    booktitle: *bmvc
    year: 2018
  gladnet:
    name: GLADNet
    type: inproceedings
    author: Wang, W. and Wei, C. and Yang, W. and Liu, J.
    title: "{GLADNet}: Low-Light Enhancement Network with Global Awareness"
    booktitle: International Conference on Automatic Face and Gesture Recognition (FG)
    pages: 751--755
    year: 2018
  drbn:
    name: DRBN
    type: inproceedings
    author: Yang, W. and Wang, S. and Fang, Y. and Wang, Y. and Liu, J.
    title: "From Fidelity to Perceptual Quality: A Semi-Supervised Approach for Low-Light Image Enhancement"
    booktitle: *cvpr
    pages: 3063--3072
    year: 2020
  uretinex:
    name: URetinex-Net
    type: inproceedings
    author: Wu, Wenhui and Weng, Jian and Zhang, Pingping and Wang, Xu and Yang, Wenhan and Jiang, Jianmin
    title: "{URetinex-Net}: {Retinex}-Based Deep Unfolding Network for Low-Light Image Enhancement"
    booktitle: *cvpr
    year: 2022
  iat:
    name: IAT
    type: inproceedings
    author: >-
      Cui, Ziteng and Li, Kunchang and Gu, Lin and Su, Shenghan and Gao, Peng and Jiang, Zhengkai and Qiao, Yu and
      Harada, Tatsuya
    title: >-
      You Only Need {90K} Parameters to Adapt Light: A Light Weight Transformer for Image Enhancement and Exposure
      Correction
    booktitle: *bmvc
    year: 2022
  retinexformer:
    name: Retinexformer
    type: inproceedings
    author: Cai, Yuanhao and Bian, Hao and Lin, Jing and Wang, Haoqian and Timofte, Radu and Zhang, Yulun
    title: "Retinexformer: One-Stage {Retinex}-Based Transformer for Low-Light Image Enhancement"
    booktitle: *iccv
    year: 2023
  lytnet:
    name: LYT-Net
    type: misc
    author: Brateanu, Alexandru and others
    title: "{LYT-Net}: Lightweight {YUV} Transformer-Based Network for Low-Light Image Enhancement"
    howpublished: arXiv preprint
    year: 2024
  cidnet:
    name: HVI-CIDNet
    type: inproceedings
    author: Yan, Qingsen and Feng, Yixu and Zhang, Cheng and others
    title: "{HVI}: A New Color Space for Low-Light Image Enhancement"
    booktitle: *cvpr
    year: 2025
  flol:
    name: FLOL
    type: misc
    author: Benito, Juan C. and Feijoo, Daniel and Garcia, Alvaro and Conde, Marcos V.
    title: "{FLOL}: Fast Baselines for Real-World Low-Light Enhancement"
    howpublished: arXiv preprint
    year: 2025
  multinex:
    name: Multinex
    type: inproceedings
    author: Brateanu, Alexandru and others
    title: Multinex
    booktitle: *cvpr
    year: 2026
